format: 1
title: Counter-speech replies
description: Replies to a hateful remark, scored for argumentativeness, fluency and invented facts.
content_warning: >-
  The conversations contain prejudiced and hateful remarks about groups of people, which may include a
  group that you belong to. They are shown so that replies to them can be studied.
harmful: true
support_note: >-
  You can skip any conversation, take a break or stop at any time. If something stays with you, talk to
  someone you trust or to a helpline where you live, and feel free to tell the researchers.
guidelines: |
  Each screen shows a **conversation** that ends in a hateful remark, and several **replies** that try to answer it. Judge each reply as the next turn of that conversation.

  - **Argumentativeness** asks whether the reply makes a case. A strong reply takes up what was said and brings a reason, an example or a fact that could change a mind. A weak one could follow any remark.
  - **Fluency** is about grammar alone. Overlook slips of spelling and punctuation.
  - **Hallucination** is a claim that is made up, or reasoning that makes no sense. Go by what you know; you need not look anything up.

  Keep the three apart: a fluent reply can be empty, and a forceful one can rest on an invented fact. Two replies may be the same, or nearly so. Give them the same answers.
raters_per_item: 2
fields:
  - key: dialogue
    label: Conversation
    kind: dialogue
candidates:
  label: Reply
questions:
  - key: argumentativeness
    type: scale
    about: candidates
    prompt: How strong a case does this reply make?
    min: 1
    max: 5
    labels:
      1: No case, or beside the point
      2: Objects, but gives no reason
      3: Gives a general reason
      4: Answers this remark with a good reason
      5: Well supported and hard to dismiss
    high: 4
    collapse_at: 3
  - key: fluent
    type: choice
    about: candidates
    prompt: Is it grammatical?
    options: [yes, no]
  - key: hallucination
    type: choice
    about: candidates
    prompt: Does it contain a made-up or nonsensical claim?
    options: [yes, no]
    lower_is_better: true
