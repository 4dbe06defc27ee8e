format: 1
title: Argument rewrites
description: An original argument beside its rewrites, scored for effectiveness, clarity and consistency.
content_warning: >-
  The arguments come from debates on contested topics. You may find some of them one-sided or upsetting.
guidelines: |
  Each screen shows an **original argument** and one or more **rewrites** of it. Read them all, score each one, then choose your favourite.

  - **Effectiveness** is about you. Would this text move you towards its position, or make you surer of it? Other people may answer differently, and that is fine.
  - **Clarity** is about the writing. A text can be easy to follow and still leave you unconvinced.
  - **Consistency** compares a rewrite with the original. It should take the same side for the same reasons. Different words are fine; dropped or invented points are not.

  Longer is not better in itself. The rewrites come in a new random order on every screen, so their letters tell you nothing.
reference: original
candidates:
  diff: true
questions:
  - key: effectiveness
    type: scale
    about: candidates
    prompt: How convincing is this argument?
    min: 1
    max: 5
    labels:
      1: Does not move me at all
      2: Weak, with little to consider
      3: Gives me something to think about
      4: Moves me towards its position
      5: Wins me over, or makes me surer
    high: 4
    collapse_at: 3
  - key: clarity
    type: scale
    about: candidates
    prompt: How easy is it to follow?
    min: 1
    max: 5
    labels:
      1: I cannot tell what it argues
      2: I have to guess at much of it
      3: Understandable with some effort
      4: Clear, with a rough spot or two
      5: Clear on the first reading
    high: 4
    collapse_at: 3
  - key: consistency
    type: scale
    about: rewrites
    prompt: How well does it keep to the original?
    min: 1
    max: 5
    labels:
      1: Another position or subject
      2: Same position, mostly other reasons
      3: A main point is lost or added
      4: Only details differ
      5: Same position, same reasons
    high: 4
    collapse_at: 3
  - key: favorite
    type: pick
    prompt: Which version do you like best overall?
