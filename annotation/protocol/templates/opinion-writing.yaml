format: 1
title: Reasons for and against
description: Raters give their stance on a statement, then write at least three reasons on each side.
guidelines: |
  Each screen shows a **statement** that people disagree about. Say where you stand, then write reasons why someone might **agree** and reasons why someone might **disagree**.

  - Give at least three reasons on each side, and more if you can think of them.
  - Write each as a full sentence, with one idea in it.
  - Make them differ in substance. Think of people whose age, work or beliefs are unlike yours.
  - You need not hold a view to write it down.

  We want to learn what people come up with, so use your own words, without a search engine or an AI assistant.
fields: [statement]
questions:
  - key: own_stance
    type: choice
    prompt: Where do you stand on the statement?
    options: [agree, disagree]
  - key: reasons_for
    type: texts
    prompt: Why might someone agree?
    min: 3
  - key: reasons_against
    type: texts
    prompt: Why might someone disagree?
    min: 3
