"""English forms that no stemmer traces to their base. Those that are common words in their own right are left out."""

_FORMS = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, draw drew drawn, drink drank, drive drove driven, eat ate eaten,
    fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown, foot feet,
    forget forgot forgotten, get got gotten, give gave given, go goes went gone, grow grew grown, hear heard,
    hide hid hidden, hold held, keep kept, know knew known, lead led, learn learnt, lend lent, lose lost, make made,
    man men, mean meant, meet met, mouse mice, pay paid, ride rode ridden, run ran, say said, see saw seen,
    sell sold, send sent, sing sang sung, sleep slept, speak spoke spoken, spend spent, stand stood,
    steal stole stolen, swim swam, take took taken, teach taught, tell told, think thought, throw threw thrown,
    tooth teeth, understand understood, wake woke, wear wore worn, win won, woman women, write wrote written
"""

BASE_FORMS = {form: base for base, *forms in map(str.split, _FORMS.split(",")) for form in forms}
