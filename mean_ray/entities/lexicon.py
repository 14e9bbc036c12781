"""English words that show where a name begins, ends, or is none. All are model-written keys."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MALE_TITLES = _words("mr sir lord king prince")
FEMALE_TITLES = _words("mrs ms miss dame lady queen princess")
TITLES = (
    MALE_TITLES
    | FEMALE_TITLES
    | _words("""
    adm admiral adviser advisor ambassador archbishop attorney bishop capt captain cardinal ceo
    chair chairman chairwoman chancellor chief col colonel commissioner congressman congresswoman
    councillor councilman councilwoman counsel detective director dr gen general gov governor govs
    judge justice leader lt mayor minister officer pastor pope premier president presidentelect
    presidents prof professor prosecutor rabbi rep representative representatives reps rev secretary
    sen senator senators sens sergeant sgt sheriff speaker spokesman spokesperson spokeswoman
    treasurer whip
    """)
)
SUFFIXES = _words("jr sr ii iii iv")
PARTICLES = _words("al bin da de De del della den der di du el ibn la le van von Von")
# The second half of a hyphenated Korean or Chinese given name.
SYLLABLES = _words("hye il in jong moon un wen")
CONNECTORS = _words("& and for of on the")
SPEECH = _words("""
    acknowledged added announced argued asked explained insisted recalled replied said says
    testified told tweeted warned wrote
""")

ORGANISATION_HEADS = _words("""
    academy agency airlines alliance army association authority bank board bureau caucus center
    centre church club co coalition college commission committee company corp corporation council
    court department embassy federation forces foundation fund gazette group guild herald hospital
    inc industries institute institution journal league llc ltd ministry museum network news office
    organisation organization party police post press productions school service society studios
    times tribune trust union university
""")
# What follows a name to make it that of a place, a law or an event.
OTHER_HEADS = _words("""
    act agreement airport amendment arena avenue award bay beach boulevard bridge building city
    convention county day district doctrine highway hotel island islands library memorial plaza
    prize province republic river road show square stadium state states station street theater
    theatre tower township treaty valley war
""")
# Common in political news, and taken for organisations by spaCy's models.
NOT_ORGANISATIONS = _words("""
    aca airforceone capitolhill confederate covid covid19 daca defense hill lgbt lgbtq medicaid
    medicare nafta obamacare ovaloffice pac prevention socialsecurity stateoftheunion
""")
HEADS = ORGANISATION_HEADS | OTHER_HEADS
PLACE_OPENERS = _words("east fort los mount new north san saudi south st united west")
PARTY_WORDS = _words("dem democrat democratic democrats dems gop republican republicans")
CALENDAR = _words("""
    monday tuesday wednesday thursday friday saturday sunday january february march july september
    october november december feb aug sept oct nov dec yesterday tomorrow
""")
MONTHS_LIKE_NAMES = _words("april may june august")

MALE_NAMES = _words("""
    aaron abdul adam ahmed al alan albert alexander ali andrew andy anthony antonio arthur barack
    barry ben benjamin bernard bernie bill billy bob bobby boris brad brandon brett brian bruce
    bryan carl carlos charles charlie chris christopher chuck colin craig dan daniel danny darren
    dave david dennis derek dick diego dmitry don donald doug douglas dylan ed eddie edward emmanuel
    eric ethan evan francis frank fred gary gavin geoffrey george gerald glenn gordon greg gregory
    hans harold harry hassan henry howard hugh ian ibrahim igor ivan jack jacob jake james jared
    jason javier jay jeff jeffrey jeremy jerry jesse jim jimmy joe joel john johnny jon jonathan
    jorge jose joseph josh joshua juan julian justin keith ken kenneth kevin kyle larry lawrence leo
    liam louis luis luke marc marco marcus mario mark martin matt matthew michael miguel mike mitch
    mohamed mohammad mohammed muhammad nathan neil nicholas nick nigel noah oliver omar oscar
    patrick paul pedro pete peter phil philip pierre rafael rahul raj ralph randy ray raymond
    richard rick rob robert rod roger ron ronald roy rudy russell ryan sam samuel scott sean sergei
    seth simon stephen steve steven stuart ted terry thomas tim timothy todd tom tommy tony travis
    tyler victor vincent vladimir walter wayne william xavier zachary
""")
FEMALE_NAMES = _words("""
    abigail aisha alexandra alexandria alice alison amanda amy ana andrea angela ann anna anne
    ashley barbara beth betsy betty brenda carmen carol caroline carolyn catherine charlotte chelsea
    cheryl christina christine cindy claire cynthia debbie deborah denise diana diane dianne donna
    dorothy elaine eleanor elena elizabeth ellen emily emma erica erin eva fatima fiona gloria
    hannah heather helen hillary ingrid irene isabel ivanka jane janet jennifer jessica jill joan
    joyce judith judy julia julie kamala karen kate katherine kathleen kathy katie kimberly kristen
    laura lauren linda lisa liz lois lori lucy lynn margaret maria marie martha mary maya megan
    melania melissa michele michelle monica nancy naomi natalie nicole nikki nina olga olivia pamela
    patricia paula priya rachel rebecca rosa ruth sally samantha sandra sara sarah sharon sheila
    sofia sonia sophie stephanie susan suzanne teresa theresa tina valerie vanessa wendy
""")
GIVEN_NAMES = MALE_NAMES | FEMALE_NAMES

_SAME_NAMES = """
    andrew andy|anthony tony|benjamin ben|bernard bernie|charles chuck charlie|christopher chris
    |daniel dan|david dave|deborah debbie|douglas doug|edward ed ted|elizabeth liz|gregory greg
    |james jim jimmy|jeffrey jeff|jerrold jerry|joseph joe|joshua josh|kenneth ken|lawrence larry
    |matthew matt|michael mike|nicholas nick|patrick pat|peter pete|richard dick rick|robert bob rob
    |ronald ron|rudolph rudy|samuel sam|stephen steven steve|thomas tom|timothy tim|william bill
"""
FORMS_OF_NAME = {name: group.split() for group in _SAME_NAMES.split("|") for name in group.split()}
