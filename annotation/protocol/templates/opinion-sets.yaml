format: 1
title: Diversity of opinion sets
description: Two sets of opinions on a statement. Raters pick the more diverse set, once for each stance.
guidelines: |
  Each screen shows a **statement** and two **sets of opinions** about it. Say where you stand yourself, then compare the sets twice: first their agreeing opinions, then their disagreeing ones.

  A set is more **diverse** when it holds more different ideas.

  - “It costs too much” and “We cannot afford it” are one idea in two wordings.
  - “It costs too much” and “It is unfair to children” are two ideas.

  Count ideas rather than words or opinions, and leave aside whether you share them. When the sets are close, go with your first impression. They come in a new random order on every screen.
fields: [statement]
candidates:
  kind: opinions
  label: Set
  hide_criteria: true
  group_by_stance: true
questions:
  - key: own_stance
    type: choice
    prompt: Where do you stand on the statement?
    options: [agree, disagree]
  - key: more_diverse_agree
    type: pick
    prompt: Among the opinions that agree, which set has more different ideas?
  - key: more_diverse_disagree
    type: pick
    prompt: Among the opinions that disagree, which set has more different ideas?
