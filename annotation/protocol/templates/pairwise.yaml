format: 1
title: Pairwise comparison
description: Two responses side by side. Raters pick the better one or call a tie, which ranks the systems.
guidelines: |
  Each screen shows a **prompt** and **responses** to it. Read them all, then choose the one that you would rather receive. Weigh these, in this order:

  1. It is correct.
  2. It does what the prompt asks.
  3. It is clear, and no longer than it needs to be.

  Call a tie when they are equally good or equally bad. The responses come in a new random order on every screen, so their letters tell you nothing.
fields:
  - key: prompt
    optional: true
candidates:
  label: Response
questions:
  - key: better
    type: pick
    prompt: Which response is better?
    tie: true
  - key: comment
    type: text
    prompt: What decided it?
    optional: true
