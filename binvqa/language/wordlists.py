"""Closed classes of English words, and the few open-class words that the tagger misreads in questions."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


BE = _set("am is are was were be been")
HAVE = _set("has have had")
DO_AND_MODALS = _set("do does did can could will would shall should may might must")
AUXILIARIES = (BE | HAVE | DO_AND_MODALS) - {"be", "been"}
QUESTION_WORDS = _set("what whats which who whos whom whose where wheres when why how")
CLAUSE_MARKERS = _set("because if while when whether although though unless since until but where why how")
ARTICLES = _set("a an the his its their my your our every")
DEMONSTRATIVES = _set("this that these those")
SUBJECT_PRONOUNS = _set("i you he she it we they")
INDEFINITE_PRONOUNS = _set("""
    anywhere somewhere anyone anybody anything someone somebody something everyone everybody everything nobody noone
    nothing
""")
PREPOSITIONS = _set("""
    above across against along among around at atop behind below beneath beside besides between by for from in inside
    into near of off on onto outside over through to toward towards under underneath with within without
""")
SUBJECT_OPENERS = ARTICLES | DEMONSTRATIVES | SUBJECT_PRONOUNS | INDEFINITE_PRONOUNS | _set("there any all both some")
PHRASE_BREAKS = PREPOSITIONS | _set("and or that who which next else")

# Appendix G.3's location list, extended.
SIDES = _set("left right center centre top front middle back bottom background foreground")
# In "piece of pie", the noun after "of" names the thing.
PORTIONS = _set("""
    one two three four five all any both each either neither none some most many much half lot lots couple pair piece
    pieces slice slices part parts bunch group kind kinds type types sort sorts side middle center edge end top bottom
    back front corner
""")
COLOURS = _set("""
    red orange yellow green blue purple pink brown black white gray grey tan beige blond blonde gold silver
""")
# Adjectives that, after a noun, are never part of it.
STATES = _set("asleep awake alive alone afraid ajar barefoot bald upright visible present open empty full happy sad")
PLACE_ADVERBS = _set("outside inside outdoors indoors nearby upside together")
FILLERS = _set("""
    probably possibly here there today tonight now currently really actually just also still even ever yet already
    please
""")
ING_NOUNS = _set("""
    meeting gathering outing drawing painting building ceiling clothing railing lighting flooring seating setting
    siding bedding awning morning evening wedding icing frosting topping dressing opening carpeting molding thing ring
    king wing swing string spring sibling duckling
""")
# Subjects that rarely start a compound: "boy swing" is a noun and its verb.
ANIMATE = _set("""
    man woman boy girl lady guy baby child kid person toddler men women boys girls ladies guys babies children kids
    people human male female adult dog cat puppy kitten dogs cats animals
""")

# Names of things with a part that is also a verb or an adjective; most are in appendix G.3's object list.
COMPOUNDS = frozenset(
    tuple(pair.split("+"))
    for pair in _set("""
        coat+rack coat+stand teddy+bear monkey+bars see+saw teeter+totter lily+pad tea+set swing+set game+system
        dining+room dining+table dining+chair living+room remote+control fire+place sand+box tv+stand rocking+horse
    """)
)

# Words that give an object detector nothing to look for.
VAGUE_MODIFIERS = _set("many much more most few other same different main several such own only color colour colored")
ABSTRACT_NOUNS = _set("""
    color colors colour colours picture photo photograph image pic scene shot view type kind brand name number amount
    time day year season weather shape size pattern material style design direction way place position location area
    thing things object objects item items one ones activity action sport game event purpose reason age gender sex
    breed species country city language emotion expression mood profession job fun use today
""")
