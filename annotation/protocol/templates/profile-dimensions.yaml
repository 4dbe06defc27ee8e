format: 1
title: Dimensions of profiles
description: Raters place values such as “retired” on sliders from −1 to 1. The means become profile vectors.
content_warning: >-
  You will place descriptions of people on rough scales, including ethnicity, gender and religion.
guidelines: |
  Each screen shows one **property** of a profile, such as work, and one **value** that someone gave for it, such as “nurse”. Place the value on each slider, between −1 and 1.

  - Go by what the value usually suggests. The scales are coarse, and say nothing about anyone’s worth.
  - The middle, 0, stands for “in between”, and also for “the value does not tell”.
  - Keep the ends for the clearest cases, so that similar values land close together.

  You may decline any slider that you would rather not answer.
raters_per_item: 4
fields: [property, value]
questions:
  - key: generation
    <<: &slider {type: slider, min: -1, max: 1, step: 0.1, cannot_judge: true, cannot_judge_label: I would rather not say}
    for_items: {property: [age]}
    prompt: Which generation does this suggest?
    labels: {-1: The youngest, 0: In between, 1: The oldest}
  - key: life_stage
    <<: *slider
    for_items: {property: [age]}
    prompt: Which stage of life does this suggest?
    labels: {-1: Childhood, 0: Midlife, 1: Old age}
  - key: education_level
    <<: *slider
    for_items: {property: [education]}
    prompt: How much formal education does this suggest?
    labels: {-1: None, 0: Secondary school, 1: The highest degrees}
  - key: origin_east_west
    <<: *slider
    for_items: {property: [ethnicity]}
    prompt: How far west or east on a world map is the origin that this suggests?
    labels: {-1: Far west, 0: Central, 1: Far east}
  - key: origin_north_south
    <<: *slider
    for_items: {property: [ethnicity]}
    prompt: How far south or north is it?
    labels: {-1: Far south, 0: Near the equator, 1: Far north}
  - key: gender_disclosed
    <<: *slider
    for_items: {property: [gender]}
    prompt: How clearly does this state a gender?
    labels: {-1: Withheld, 0: Hinted at, 1: Stated}
  - key: gender_spectrum
    <<: *slider
    for_items: {property: [gender]}
    prompt: Where does it lie between female and male?
    labels: {-1: Female, 0: "Between, or neither", 1: Male}
  - key: income_level
    <<: *slider
    for_items: {property: [income]}
    prompt: How high an income is this?
    labels: {-1: Very low, 0: Middling, 1: Very high}
  - key: left_right
    <<: *slider
    for_items: {property: [politics]}
    prompt: Where does this lie between left and right?
    labels: {-1: Left, 0: Centre, 1: Right}
  - key: mainstream
    <<: *slider
    for_items: {property: [politics]}
    prompt: How large a following does it have?
    labels: {-1: A fringe, 0: A minor party, 1: A major party}
  - key: commitment
    <<: *slider
    for_items: {property: [relationship]}
    prompt: How committed a relationship does this suggest?
    labels: {-1: None, 0: Loose or unclear, 1: Lasting}
  - key: faith
    <<: *slider
    for_items: {property: [religion]}
    prompt: How strong a faith does this suggest?
    labels: {-1: None, 0: Undecided, 1: Devout}
  - key: gods
    <<: *slider
    for_items: {property: [religion]}
    prompt: How many gods does it hold to?
    labels: {-1: None, 0: One, 1: Several}
  - key: employed
    <<: *slider
    for_items: {property: [work]}
    prompt: Is this person in work now?
    labels: {-1: Surely not, 0: Unclear, 1: Surely}
  - key: seniority
    <<: *slider
    for_items: {property: [work]}
    prompt: How much experience and standing does this suggest?
    labels: {-1: A beginner’s, 0: Average, 1: A leader’s}
  - key: essential
    <<: *slider
    for_items: {property: [work]}
    prompt: How much does daily life depend on this work?
    labels: {-1: Hardly, 0: Somewhat, 1: Heavily}
  - key: sector
    <<: *slider
    for_items: {property: [work]}
    prompt: Is this work in the public or the private sector?
    labels: {-1: Public, 0: Mixed or unclear, 1: Private}
