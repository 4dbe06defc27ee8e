format: 1
title: Clusters of criteria
description: Checks that the words which were grouped into one cluster mean much the same.
guidelines: |
  Each screen shows a **group of words** that people might use to justify an opinion. Decide whether all of them stand for much the same concern. Where a **statement** is shown, read the words in its light.

  - “cost, price, expense”: **yes**. Any of them could replace another.
  - “cost, price, quality”: **no**. Quality often comes up with cost, but is another concern.

  The words need not be exact synonyms, and their grammatical form does not matter. One word that does not belong is enough for a no.
fields:
  - key: statement
    optional: true
candidates:
  label: Group
questions:
  - key: same_meaning
    type: choice
    about: candidates
    prompt: Do all of these words mean much the same?
    options: [yes, no]
  - key: odd_words
    type: text
    about: candidates
    prompt: Which words do not belong?
    optional: true
    show_if: {same_meaning: [no]}
