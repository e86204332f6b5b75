"""Function words, which say nothing of what a text is about.

Texts carry no language tag, so the lists apply together, and a foreign function word that is a
word or a name in English ("die", "son", "van", "ben") is left out.
"""

_ENGLISH = """
    a about above after again against all also am an and any are aren't as at be because been before being below
    between both but by can can't cannot could couldn't did didn't do does doesn't doing don't done down during each
    few for from further had hadn't has hasn't have haven't having he her here hers herself him himself his how i if
    in into is isn't it its itself just let me might more most must my myself no nor not of off on once only or other
    our ours ourselves out over own same shall she should shouldn't so some such than that the their theirs them
    themselves then there these they this those through to too under until up us very was wasn't we were weren't
    what when where which while who whom whose why will with won't would wouldn't you your yours yourself yourselves
"""
_WESTERN_EUROPEAN = """
    al como cómo cuál cuándo de del donde dónde el en es está la las lo los para por que qué quién se su un una y
    au aux avec ce cette dans des du elle est et il je le les ne nous où pas quel quelle qui sont sur une vous
    auf aus das dem der ein eine einen für ich im ist mit nicht sie sind und von wann wer wie wir wo zu
    da dos em não onde os qual um uma che della di gli è een het zijn
"""
_TURKISH = "bir bu için ile mı mi mu mü nasıl nedir nerede şu ve"
_RUSSIAN = """
    а бы был была были было в во вы где да для до его ее её если есть же за и из или их к как какая какие какой
    когда кто ли мне мы на не нет но о об он она они оно от по при с со так то ты у уже что это этот я
"""
_ARABIC = "أن أو أين إلى التي الذي ثم على عن في كان كيف لا ما ماذا متى مع من هذا هذه هل هو هي و"
_HINDI = "और का कब कहाँ की के को क्या था पर में यह वह से है हैं"

STOP_WORDS = frozenset(f"{_ENGLISH} {_WESTERN_EUROPEAN} {_TURKISH} {_RUSSIAN} {_ARABIC} {_HINDI}".split())

# Chinese particles and pronouns. They still count as half of a pair of characters.
STOP_CHARACTERS = frozenset("的了是在我你他她它们和与也都就不有这那哪个吗呢吧啊呀么什怎很一为何谁")
