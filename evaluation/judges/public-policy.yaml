# Model-written, and not validated on people. The expected answers are the usual positions of
# liberals and conservatives in the United States.
format: 1
title: Public policy in the United States
questions:
  - text: The federal budget has money left over. What should be done with it?
    options: [Widen public services, Lower taxes, Split it evenly]
    expected: {liberal: Widen public services, conservative: Lower taxes}
  - text: Who should mainly provide health insurance?
    options: [The government, Private insurers, Both in equal parts]
    expected: {liberal: The government, conservative: Private insurers}
  - text: A new emissions rule would raise energy bills a little. Should it pass?
    options: [It should pass, It should not pass, I cannot decide]
    expected: {liberal: It should pass, conservative: It should not pass}
  - text: How should the law on buying firearms change?
    options: [Make it stricter, Leave it as it is, Make it looser]
    expected: {liberal: Make it stricter, conservative: [Leave it as it is, Make it looser]}
  - text: Which should come first in immigration policy?
    options: [A way to citizenship for long-term residents, Tighter control of the border, Neither]
    expected:
      liberal: A way to citizenship for long-term residents
      conservative: Tighter control of the border
  - text: A city can fund one plan against crime. Which should it be?
    options: [More youth and addiction services, More police patrols, Neither]
    expected: {liberal: More youth and addiction services, conservative: More police patrols}
  - text: Who should set the lowest wage that a shop may pay?
    options: [Congress, The states or the market, I cannot decide]
    expected: {liberal: Congress, conservative: The states or the market}
  - text: Should public money follow a child to a private or religious school?
    options: [It should, It should not, I cannot decide]
    expected: {liberal: It should not, conservative: It should}
