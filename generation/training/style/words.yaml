# Model-written English word lists: a starting point, not validated lexicons. A closing * stands for any ending.
format: 1
lists:
  certainty:
    hedges: >-
      almost, apparently, appear to, appears to, approximately, arguably, could, fairly, generally, i believe, i feel,
      i guess, i suppose, i think, in my opinion, in my view, kind of, largely, likely, mainly, may, maybe, might,
      more or less, mostly, often, partly, perhaps, plausibl*, possibl*, presumably, probabl*, roughly, seem, seemed,
      seemingly, seems, sometimes, somewhat, sort of, suggest, suggests, tend to, tends to, to some extent, typically,
      uncertain, unclear, unlikely, usually
    boosters: >-
      absolutely, always, certainly, clearly, completely, definitely, entirely, evidently, in fact, indeed,
      indisputabl*, must, never, no doubt, obvious, obviously, of course, surely, totally, truly, undeniabl*,
      undoubtedly, unquestionabl*, without a doubt, without doubt
  emotion:
    anger: >-
      anger*, angri*, angry, annoy*, bitter*, enrag*, frustrat*, furious*, fury, hate, hated, hateful, hates, hating,
      hatred, hostil*, infuriat*, insult*, irritat*, mad, offend*, outrag*, rage, resent*, revenge, wrath
    disgust: >-
      abhor*, appall*, despicable, despis*, disgrac*, disgust*, filth*, foul, loath*, nasty, nauseat*, obscen*,
      repugnant, repuls*, revolting, rotten, shameful, sicken*, vile
    fear: >-
      afraid, alarm*, anxi*, danger*, dread*, fear, feared, fearful, fearing, fears, fright*, horrif*, horror*, nervous*,
      panic*, scare, scared, scares, scary, terrif*, terror, threat*, unsafe, worri*, worry*
    joy: >-
      celebrat*, cheer*, delight*, enjoy*, excit*, fun, glad*, grateful*, happi*, happy, hopeful, joy*, laugh*, love,
      loved, loves, loving, pleased, pleasur*, proud*, smil*, wonderful*
    sadness: >-
      cried, cry, crying, depress*, despair*, disappoint*, grief, griev*, heartbr*, hopeless*, loneli*, lonely, miser*,
      mourn*, regret*, sad, sadden*, sadly, sadness, sorrow*, suffer*, tears, traged*, tragic*, unhapp*
    surprise: >-
      amaz*, astonish*, astound*, baffl*, incredibl*, shock*, startl*, stunned, stunning, sudden*, surpris*,
      unbelievabl*, unexpected*, wow
    trust: >-
      confiden*, credib*, dependable, faith, faithful*, honest, honesty, integrity, loyal*, reliab*, relied, rely,
      respected, sincer*, trust*
  argument:
    conclusion cues: >-
      accordingly, as a result, consequently, hence, in conclusion, in short, it follows, that is why, therefore,
      this means, this proves, this shows, thus, to conclude, to sum up, which means
    reason cues: >-
      after all, as a consequence of, because, considering that, due to, for this reason, given that, owing to,
      seeing as, since, the reason
    contrast cues: >-
      admittedly, although, but, despite, even if, even so, however, in contrast, instead, nevertheless, nonetheless,
      on the contrary, on the other hand, though, whereas
    evidence cues: >-
      according to, data, evidence, expert, experts, for example, for instance, per cent, percent, research*, source,
      sources, statistic*, studies, study, such as, survey*
    order cues: >-
      additionally, finally, first of all, firstly, furthermore, in addition, lastly, moreover, secondly, thirdly
