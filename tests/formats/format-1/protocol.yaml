format: 1
title: Plausibility of predicted stances
description: A stance predicted from a profile is rated first. Only then is its argument shown and rated.
content_warning: >-
  The topics are contested, and the profiles mention politics, religion and other personal matters.
guidelines: |
  Each screen shows a **topic**, a **profile** of a person, and one or more **predictions** of how that person would answer. You rate it in two steps.

  1. You see only the predicted **stance**. Say how plausible it is for this person. If the profile gives you nothing to go on, say so rather than guess. This answer is final once you go on.
  2. You then see the predicted **argument**, and what the person really wrote. If you found the stance implausible, say what went wrong. If you found it plausible, say how much of the real argument the prediction covers, and whether the rest of it suits the person.

  People who share a profile often disagree, so both stances can be plausible. Look for a clash with the profile, and leave your own view of the topic aside.
fields:
  - key: topic
  - key: profile
    kind: profile
  - key: real_argument
    label: What the person really wrote
    stage: 2
    optional: true
candidates:
  kind: opinions
  label: Prediction
  reasons_stage: 2
questions:
  - key: plausibility
    type: scale
    about: candidates
    prompt: How plausible is this stance for this person?
    min: 1
    max: 4
    labels: &plausible
      1: Implausible
      2: Rather implausible
      3: Rather plausible
      4: Very plausible
    high: 3
    collapse_at: 3
    cannot_judge: true
    cannot_judge_label: Too little information
  - key: problem
    type: choice
    about: candidates
    stage: 2
    show_if: {plausibility: [1, 2]}
    prompt: Now that you see its argument, what went wrong?
    options: [wrong stance, unintelligible, off topic]
    labels:
      wrong stance: The stance is wrong
      unintelligible: The argument makes no sense
      off topic: The argument is about something else
  - key: coverage
    type: scale
    about: candidates
    stage: 2
    show_if: {plausibility: [3, 4]}
    prompt: How much of the person’s real argument does it cover?
    min: 1
    max: 4
    labels:
      1: None of it
      2: A small part
      3: Most of it
      4: All of it
    high: 3
    collapse_at: 3
    cannot_judge: true
    cannot_judge_label: No real argument is shown
  - key: additions
    type: scale
    about: candidates
    stage: 2
    show_if: {plausibility: [3, 4]}
    prompt: How plausible for this person is what it adds?
    min: 1
    max: 4
    labels: *plausible
    high: 3
    collapse_at: 3
    cannot_judge: true
    cannot_judge_label: It adds nothing
