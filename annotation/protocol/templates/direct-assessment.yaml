format: 1
title: Direct assessment
description: Each translation, summary or other output gets a score from 0 to 100 on a slider.
guidelines: |
  Each screen shows a **source** and one or more **outputs** made from it, such as translations or summaries. Give each output a score from 0 to 100.

  | Score | The output |
  | --- | --- |
  | near 0 | is unreadable, or says something else than the source |
  | near 50 | gets the gist across, but loses or distorts something that matters |
  | near 100 | is faithful to the source and reads well |

  A wrong meaning weighs more than clumsy wording. Score each output against the source rather than against the other outputs, and use the whole range.
fields:
  - key: source
    optional: true
candidates:
  label: Output
questions:
  - key: quality
    type: slider
    about: candidates
    prompt: How good is this output?
    min: 0
    max: 100
    labels: {0: Useless, 50: Partly right, 100: Flawless}
    high: 75
