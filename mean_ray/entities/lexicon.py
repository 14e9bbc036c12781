"""English words that show where a name begins, ends, or is none. All are model-written."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


MALE_TITLES = _words("mr sir lord king prince")
FEMALE_TITLES = _words("mrs ms miss dame lady queen princess")
# The office that each title stands for.
OFFICES = {
    title: office
    for office, titles in {
        "president": "president pres presidentelect potus",
        "vice president": "vp",
        "senator": "senator senators sen sens",
        "representative": "representative representatives rep reps congressman congresswoman",
        "governor": "governor governors gov govs",
        "speaker": "speaker",
        "state officer": "ltgov",
        "mayor": "mayor councilman councilwoman councillor councilor councilmember alderman",
        "judge": "judge justice justices magistrate",
        "doctor": "dr professor prof",
        "cleric": "rev reverend pastor bishop archbishop rabbi imam",
        "officer": "sgt sergeant lt lieutenant cpl capt captain col colonel maj det detective "
        "officer sheriff trooper constable inspector superintendent supt",
        "coach": "coach",
    }.items()
    for title in titles.split()
}
TITLES = (
    MALE_TITLES
    | FEMALE_TITLES
    | frozenset(OFFICES)
    | _words("""
    adm administrator admiral adviser advisor ag amb ambassador assemblyman assemblymember
    assemblywoman attorney ayatollah cardinal ceo fr
    chair chairman chairperson chairwoman chancellor chief cm commander commissioner counsel
    director envoy gen general leader messrs minister mla mp pm pope premier presidents prosecutor
    sec secretary sheikh speaker spokesman spokesperson spokeswoman treasurer whip
    """)
)
# So few hold these that a title and a surname can name one of them.
HIGH_OFFICES = ("president", "vice president", "governor", "secretary", "senator", "speaker")
# Nobody holds two of these at once.
SOLE_OFFICES = _words("administrator ambassador secretary").union(OFFICES.values())
SOLE_OFFICES -= {"cleric", "doctor", "speaker"}
# What describes a public figure, beside an office or a party.
PUBLIC_LIFE = _words("""
    ally billionaire candidate challenger conservative critic frontrunner incumbent independent lady
    lawmaker leader liberal moderate mogul nominee opponent politician populist predecessor
    progressive rival socialist successor
""")
# Nouns that come before a person's name, or stand for a person.
ROLES = _words("""
    activist actor actress agent aide analyst anchor artist author billionaire boy brother
    businessman candidate colleague columnist comedian commentator contributor correspondent
    daughter economist editor executive father founder friend girl historian host husband journalist
    lawmaker lawyer man manager member mother nominee official owner partner photographer politician
    producer quarterback ranger rapper reporter researcher resident scientist singer sister son star
    strategist student suspect teacher victim wife woman writer
""")
STAFF = _words(
    "ceo chairman chairwoman chief director president spokesman spokesperson spokeswoman"
)
# What follows a leader's surname and leaves it the leader's.
RETINUE = _words("administration admin cabinet campaign era government presidency")
PLACE_PREPOSITIONS = _words("across around at in inside near outside throughout")
SUFFIXES = _words("jr sr ii iii iv")
PARTICLES = _words("al bin da de De del della den der di dos du el ibn la le van von Von")
# The second half of a hyphenated Korean or Chinese given name.
SYLLABLES = _words("hee hye il in jae jong jung min moon myung te un wen yeol")
# A quarter of all capitals are these words', which open sentences and no names.
FUNCTION_WORDS = _words("""
    A After Also And As At But By During Even For From He Her His How However I If In It Its Many My
    Not On Or Our She Since Some That The Their There These They This Those To We What When While
    Why With Yet You
""")
CONNECTORS = _words("& and for of on the")
SPEECH = _words("""
    acknowledged added announced argued asked explained insisted recalled replied said says
    testified told tweeted warned wrote
""")

ORGANISATION_HEADS = _words("""
    academy agency airlines airways alliance army assembly association authority bank board bureau
    caucus center centre church club co coalition college commission committee company corp
    corporation corps council court department embassy federation forces foundation fund gazette
    group guild herald holdings hospital inc industries institute institution journal league
    legislature llc ltd ministry museum network news office organisation organization party plc
    police post press productions school service society studios technologies times tribune trust
    union university
""")
# What follows a name to make it that of a place, a law or an event.
OTHER_HEADS = _words("""
    accord accords act agreement airport amendment arena avenue award bay beach boulevard bridge
    building canyon championship city conference convention county creek cup day district doctrine
    elementary expressway festival fort freeway governorate gulf heights highway hotel index island
    islands junction library memorial mountain mountains municipality ocean parkway peninsula plaza
    prefecture prize province report republic river road sea shoal show square stadium state states
    station strait street summit territory theater theatre tower township treaty valley war
""")
HEADS = ORGANISATION_HEADS | OTHER_HEADS
PLACE_OPENERS = _words("""
    cape east fort lake las los mount new north port saint san santa saudi south st united west
""")
PARTY_WORDS = _words("dem democrat democratic democrats dems gop republican republicans")
# What makes another party of the words above.
PARTY_PREFIXES = _words("""
    christian free irish liberal national new peoples progressive social sweden syrian
""")
# What can come before an institution's name and leave it the same one.
OWNERS = PARTY_WORDS | _words("america american capitol former states then united us washington")
LEAD_INS = _words("""
    according asked conservative even following former given including leading local longtime
    meanwhile prominent recent retired senior then today top unlike veteran
""")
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
    alexander alex |alfred al |andrew andy |anthony tony |barbara barb |benjamin ben |bernard bernie
    |charles chuck charlie |christopher chris |daniel dan danny |david dave |deborah debbie
    |donald don |douglas doug |edward ed ted |elizabeth liz |frederick fred |gerald gerry
    |gregory greg |jacob jake |james jim jimmy |jeffrey jeff |jennifer jen jenny |jerrold jerry
    |jonathan jon |joseph joe |joshua josh |katherine kathy |kenneth ken |lawrence larry
    |margaret maggie |martin marty |matthew matt |michael mike |mitchell mitch |nicholas nick
    |pamela pam |patrick pat |peter pete |philip phillip phil |raymond ray |richard dick rick rich
    |robert bob rob |ronald ron |rudolph rudy |russell russ |samuel sam |sergei sergey
    |stephen steven steve |susan sue |thomas tom |timothy tim |vincent vince |william bill will
    |zachary zach zack
"""
FORMS_OF_NAME = {name: group.split() for group in _SAME_NAMES.split("|") for name in group.split()}

# Surnames that more often open a sentence as plain words.
OPENERS = _words("best black early good just long more most new still west white will young")
# Titles that are as often plain nouns before another capitalised word: "General Assembly".
NOUN_TITLES = _words("""
    ag attorney cardinal chair chief cm counsel director general justice leader lord major miss mp
    officer pm premier sec vp
""")
VERB_HEADS = _words("act agreement day deal report show state states summit war")
