format: 1
title: Soundness of opinions
description: Checks that an opinion bears on its statement, and that its stance and criteria fit its reason.
guidelines: |
  Each screen shows a **statement** and an **opinion** about it. An opinion has a stance, a reason, and a few **criteria**: words for the values or concerns behind the reason.

  Check whether these parts fit together. Whether you share the opinion does not matter.

  Take the reason “A night train saves me the price of a hotel”.

  | Criterion | Follows | Because |
  | --- | --- | --- |
  | price | explicitly | The reason uses this word, or one that means the same. |
  | thrift | implicitly | The reason does not name it, but rests on it. |
  | safety | not at all | Nothing in the reason points to it. |

  Where an opinion has several criteria, answer for the one that fits least.
fields: [statement]
candidates:
  kind: opinions
  label: Opinion
questions:
  - key: relevant
    type: choice
    about: candidates
    prompt: Does the opinion bear on the statement?
    options: [yes, no]
  - key: stance_fits
    type: choice
    about: candidates
    prompt: Does its reason support its stance?
    options: [yes, no]
  - key: criteria_follow
    type: choice
    about: candidates
    prompt: Do its criteria follow from its reason?
    options: [explicitly, implicitly, not at all]
    cannot_judge: true
    cannot_judge_label: It has no criteria
