"""What a publisher puts around an article: its name, bylines, credits, appeals, legal lines.

A sentence is judged by its own words, never by its neighbours'. When in doubt, it is read.
"""

import re

LONGEST_WORDS = 70

# A served article comes without its outlet, so a name goes wherever the wording is an outlet's way
# of speaking of itself: "told CNN", "The Hill has learned". A story about CNN keeps its others.
_NAMES = """
    ABC|AFP|AP|Agence France-Presse|Al Jazeera|AlterNet|American Conservative|American Spectator|
    American Thinker|Associated Press|Axios|BBC|Bloomberg|Breitbart|Business Insider|
    BuzzFeed|CBC|CBN|CBS|CNBC|CNN|CNNMoney|CNSNews|Christian Science Monitor|Circa|Daily Beast|
    Daily Caller|Daily Kos|Daily Mail|Daily Signal|Daily Wire|DailyMail|Democracy Now|Economist|
    FOX|Federalist|FiveThirtyEight|Forbes|Fortune|Fox|FoxNews|Free Beacon|Gateway Pundit|
    Guardian|HuffPost|Huffington Post|Infowars|Insider|Intercept|Jacobin|
    MSNBC|MailOnline|MarketWatch|Media Matters|Mother Jones|NBC|NPR|National Review|
    New Republic|New Yorker|NewsBusters|Newsmax|Newsweek|PBS|POLITICO|Politico|ProPublica|
    Raw Story|RealClearPolitics|Reason|Reuters|Roll Call|Rolling Stone|Salon|Sky|Slate|Snopes|
    TIME|TheBlaze|TheDCNF|ThinkProgress|Townhall|UPI|USA TODAY|USA Today|VICE|Vanity Fair|
    Verge|Vice News|Vox|WND|WSJ|Wall Street Journal|Wired|Yahoo
"""
# Without "the", these are people and ordinary words.
_AFTER_THE = "Atlantic|Blaze|Express|Hill|Independent|Journal|Monitor|Post|Times"
_MASTHEADS = "Times|Post|News|Tribune|Herald|Gazette|Globe|Chronicle|Examiner|Dispatch|Observer"
_KNOWN = "|".join(sorted(map(str.strip, _NAMES.split("|")), key=len, reverse=True))
_ENDING = r"(?:\s(?:News|Business|Digital|TV|Radio|Foundation|Magazine)){0,2}(?:\.com|\.co\.uk)?\b"

OUTLET = (
    rf"(?:[Tt]he\s)?(?:(?:[A-Z][\w.]{{1,20}}[\s-]){{1,3}}(?:{_MASTHEADS})|{_KNOWN}"
    rf"|(?<=he\s)(?:{_AFTER_THE})){_ENDING}"
)
_BEFORE = r"""told|tells|telling|(?:obtained|reviewed|seen|contacted|reached|viewed)\s+by
    |(?:confirmed|provided|spoke|speaking|statement|email|said|comments?)\s+(?:to|with)
    |interview\s+with|(?:comment|questions|inquiries)\s+from"""
_AFTER = r"""['’]s?\s+(?:requests?|[A-Z][a-z]+\s+[A-Z])
    |\s+(?:ha[sd]\s+)?(?:learned|learnt|confirmed|obtained|contacted|reached\s+out
    |(?:previously|first|earlier)\s+reported|can\s+(?:reveal|confirm)|could\s+not|was\s+unable
    |correspondent)\b"""

# After a title's dash, these too are an outlet's name.
_LAST_WORDS = """
    Journal|Courier|Press|Star|Sun|Telegraph|Standard|Review|Report|Magazine|Mail|Mirror|Daily|
    Weekly|Today|Online|Radio|Bulletin|Inquirer|Enquirer|Sentinel|Register|Record|Ledger|
    Independent|Express|Monitor|Wire|Beacon|Bee|Media|Network|Politics|Opinion|Project|Institute
"""
_SITE = (
    rf"{OUTLET}|(?i:{_KNOWN})|The (?:Week|Nation|Root|Conversation|Bulwark)"
    rf"|(?:[A-Z][\w.'’-]{{0,20}} ){{1,3}}(?x:{_LAST_WORDS})"
    r"|[\w.-]{1,40}\.(?:com|org|net|edu|io|co\.uk)|[KW][A-Z]{2,3}(?:-TV| ?\d+)"
)
_SUFFIX = rf" (?:[-–—·•»]|--|::) (?:{_SITE})| \|(?: [A-Z\d&][^\s|]{{0,30}}| of| the){{1,5}}"

# Each has the name in its first group.
AFTER_TITLE = re.compile(rf"\A.{{3,300}}?((?:{_SUFFIX}){{1,3}})$", re.MULTILINE)
AS_OBJECT = re.compile(rf" (?x:{_BEFORE})\s+({OUTLET}(?:['’]s?(?=\s))?)")
AS_SUBJECT = re.compile(rf"\b({OUTLET}(?=(?x:{_AFTER}))(?:['’]s?)?)")
AS_SUBJECT_CUE = re.compile(rf"(?:{_MASTHEADS}|{_KNOWN}|{_AFTER_THE}){_ENDING}(?x:{_AFTER})")

_PERSON = r"[A-Z][\w.'-]{1,30}(?: [A-Z][\w.'-]{0,30}){1,3}"
_TRADE = (
    "reporter|writer|editor|columnist|correspondent|contributor|journalist|producer|"
    "blogger|fellow|intern|commentator|author(?! of [a-su-z]| of th[^e])"
)
_NO_MORE = r"(?!.*(?: [a-z]+){3})"
_NO_CLAUSE = rf"(?:$|[,|/(]| and | for | [-|(@]){_NO_MORE}"
_POST = r"\.|, \w+,? and| (?:and (?:\S+ ){0,3})?(?:at|for|with|of|in) (?:the )?[A-Z]| based| cover"
_LINK = r"more|also|next|now|live|stories|coverage|video|(?:more )?(?:on|from|at) [\w' ]{1,30}"
_NETWORK = "twitter|facebook|instagram|linkedin|youtube|parler|telegram|social media"
_AGENCY = "ap|pa|afp|epa|getty|reuters|bloomberg|shutterstock|flickr|istock|wikimedia"
_PICTURE = r"(?:photo(?:graph(?:er)?)?s?|image|illustration|credit|screenshot)(?::| by\b)"

_NAME = r"[A-Z][\w.'’-]{0,30}+"
_LABEL = rf"(?:(?:File|Featured|Photo|Image) )?(?i:{_PICTURE}|image (?:copyright|source|credit),?)"
_AGENCIES = rf"(?:(?=[A-Zi])(?i:{_AGENCY})(?: Images| Photo| Media)?\b(?: ?/ ?| via )?){{1,4}}"
# With no stop of its own, a credit or a label runs into the sentence after it.
_CREDITS = (
    rf"[(\[](?:{_LABEL}|{_AGENCIES}(?<=/))[^()\[\]\n]{{0,80}}[)\]]",
    rf"[(\[][^()\[\]\n]{{1,60}}/ ?{_AGENCIES}[)\]]",
    rf"(?=[A-Z]){_LABEL} (?:{_NAME}(?: ?/ ?| via | )){{0,4}}?{_AGENCIES}(?= [A-Z\"“'‘])",
    rf"^(?:{_NAME} ){{1,2}}{_NAME} ?/ ?{_AGENCIES}(?= [A-Z\"“'‘])",
    rf"^(?:REUTERS|AP Photo)/{_NAME} {_NAME}(?:/File Photo)?(?= [A-Z\"“'‘])",
    r"(?:Enlarge this image|(?:Image|Hide|Toggle) caption,?|ADVERTISEMENT)(?= [A-Z\"“'‘])",
)
CREDIT = re.compile(rf"(?<!\S)({'|'.join(_CREDITS)})(?=[^\n]{{0,400}}[.!?])", re.MULTILINE)
CREDIT_CUE = re.compile(r"/|Image|Photo|Credit|Illustr|Screenshot|caption|Enlarge|ADVERT")

# Each line is one pattern. These must fit from the sentence's start.
_BYLINES = rf"""
    (?:By|BY|(?:Written|Posted|Analysis|Opinion) by):? {_PERSON}{_NO_CLAUSE}
    (?:By|BY):? (?:{OUTLET}|Staff){_NO_MORE}
    {_PERSON}(?: and {_PERSON})?, {OUTLET}(?: U[SK])?(?:$|[.,] ?(?:$|Updated|\d))
    \W*(?:Additional reporting|With (?:assistance|reporting)|Contributing)(?: by|:)
    \(?(?:Reporting|Editing|Writing)(?: by|:) {_PERSON}(?:[,;.)]|$| and | in )
    {OUTLET}\.?$
    -+ ?.{{1,60}}\(@\w+\)
    \(?(?:Updated?|UPDATED?|Published|Posted|Last (?:updated|modified))\b.{{0,20}}\d[:/,]{_NO_MORE}
    FILE ?[-:]|(?:Photo|Image|Credit): (?:[A-Z]\S* ?){{1,4}}$
"""
_OPENINGS = rf"""
    click (?:here|to|for|on|the)\b|advertisement(?:\W*$| continue| story)
    (?:please )?(?:sign[ -]up|subscribe|log in) (?:here|now|today|below|to (?:get|receive|read))
    (?:please )?(?:sign[ -]up|subscribe|donate) (?:for|to) (?:our|us)\b|donate (?:here|now|today)
    (?:you can )?(?:follow|like|find|join|connect with) (?:[^ ,]+ ){{0,6}}(?:on (?:{_NETWORK})|@\w)
    \W*(?:read|see|watch|also|related|more|recommended|trending|don't miss)(?: (?:{_LINK})) ?:
    (?:read more|continue reading|story continue[sd]|share this|read or share)\b(?! (?:and|if)\b)
    (?:download|get) (?:the|our)\b.{{0,40}}\b(?:app|alerts|updates|stories)\b
    (?:\.+ ?)?(?:since|as|while) you're (?:here|joining us)(?:\W*$|\W+(?:we|today))
    become a (?:member|subscriber|supporter)|thanks? (?:you )?for (?:reading|watching)
    (?:got|have|do you have) a (?:\w+ )?(?:tip|story)\b
    (?:like|enjoy(?:ed)?|love) (?:this (?:story|article|post)|what you(?:'re)? (?:just )?read)
    help us (?:continue|keep) (?:to )?(?:report|expos|cover|publish)
    join the conversation(?:\W*$| as)
    write to .{{1,60}}@\w|\W*(?:©|copyright (?:© |\(c\) )?\d{{4}})(?!(?: \S+){{12}})
"""
# These may start at any word.
_NOTICES = rf"""
    all rights reserved\W*$|material may not be (?:published|reproduced)|toggle caption\b
    re(?:print|publish)(?:ed)?\b.{{0,30}}\b(?:permission|this article|licen[sc]e)
    contributed (?:reporting|to this (?:report|story|article|post))(?:\W*$| from)
    this (?:story|article|post|piece|column) (?:\w+ ){{0,3}}(?:updated|appeared|published)
    (?:views|opinions) expressed (?:here|in this|are|above|by (?:contributors|columnists))
    is an? (?:\w+ )?non-?profit newsroom|rush transcript|be in its final form
    you (?:can|may) unsubscribe|we use cookies|site uses cookies|agree to (?:our|receive)
    see our privacy|you will receive emails|news by email$|be the first to know
    subscribe to .{{0,40}}alerts
    click (?:here|for more)|tap here|sign up (?:here|now|today)|subscribe (?:here|now|today)
    (?:our|sign up for the) (?:\S+ ){{0,3}}newsletter|(?:to|in|meet) your inbox
    follow (?:us|him|her|me) (?:on (?:{_NETWORK})|at @|@)|like us on
    can be (?:reached|contacted|followed) (?:at \S*@|on (?:{_NETWORK}))
    support (?:\w+'s|our|independent) (?:\w+ ){{0,2}}journalism
    use (?:the )?promo code|readers like you\b|small favou?r to ask
    please (?:\w+ ){{0,4}}(?:donat|contribut|subscri|support(?:ing)? us|share this)
    let us know\b.{{0,50}}\b(?:comments?|{_NETWORK})\b|share your\b.{{0,50}}\bcomments?\b
"""
# These mark a line that has no stop, and may start at any character.
_SIGNS = rf"""
    ©|@\w+\.[a-z]{{2}}|(?:/ ?|via )(?:{_AGENCY})\b|getty images|ap photo|reuters/|file photo
    [(|] ?(?:\w+ )?{_PICTURE}|^ (?:\w+ )?{_PICTURE}|(?:hide|show|image) caption|enlarge this image
    ^ \W*(?:read|see|watch|also|related|more|recommended|trending|don't miss) ?:
    ^ (?:sign[ -]up|subscribe|donate|log in|click|editor's note)\b|newsletter|copyright \d{{4}}
"""
# Ordinary in an article's body, but at its end they are the publisher's own voice.
_AUTHOR_NOTES = rf"""
    (?:He|She) is (?:also )?(?:the )?(?:co-?)?author of (?:[A-Z"]|the (?:\w+ )?book)
    (?:His|Her) (?:(?:latest|new|most recent) book is|(?:work|writing) has (?:also )?appeared)
    \W*{_PERSON} is (?:(?:[A-Z][\w-]+ ){{0,3}}(?:Editor|Correspondent|Writer)\b|the host of "?[A-Z])
    \W*{_PERSON}(?:, [^,]{{1,40}},)? is (?:an?|the) (?:[\w'.-]+ ){{0,5}}(?:{_TRADE})(?:{_POST})
    {_PERSON} (?:covers [a-z ]{{1,60}}for [A-Z]|(?:writes|reports) (?:for|on) |reported from )
    {_PERSON}(?:(?:,| and) {_PERSON}){{0,4}} contributed\.|Editor's [Nn]ote
"""
_FOOTERS = rf"""
    (?:our|please) (?:\S+ ){{0,3}}(?:subscri|newsletter|paywall|podcast)|(?:a|for) subscribers?\W*$
    (?:your|valid) email|confirmation email|(?:enable|requires) javascript|spam folder
    transcript (?:is|was|has|may)|rush deadline|our editorial|reader-supported
    (?:support|fund|funds|keep|keeps) our (?:\w+ )?(?:journalism|reporting|work|mission|newsroom)
    our (?:standards:|content|site|website|privacy policy|terms of|comments)
    chip in (?:\$|now|today)|(?:on|for|need|without) your (?:support|donation)(?! (?:for|of))
    your (?:support|contribution|donation) (?:\w+ ){{0,2}}(?:us|our)\b
    subscribe to (?:the|our) [\w' ]{{1,60}}list
    (?:version of|enjoyed|liked|share) this article|this article (?:\(|(?:is|was) (?:part|based))
    stories like this|content created by|join (?:now|today)
    (?:sign[ -]up|subscribe) (?:for|to)\b.{{0,60}}\b(?:newsletter|podcast|channel|emails?)
    (?:e-?mail|contact|reach|tips?|send|write|let us know)\b.{{0,50}}\w@\w
    (?:is|us|me|her|him) on (?:{_NETWORK})
    (?:of|sure) our journalism|our (?:\w+ ){{1,4}}journalism|our (?:audience|mission has)
    your financial (?:contribution|support)|no paywall|members help keep|contributor channel
    accuracy and availability|authoritative record|we want to hear (?:from|what) you
    support of our readers|(?:we|our \w+) (?:depends?|rel(?:y|ies)) on (?:you|readers)
"""
_OF_ITSELF = r"(?:please )?(?:support|visit|join|for more|more from)\b"


def _any_line_of(*blocks: str) -> str:
    return "|".join(line.strip() for block in blocks for line in block.strip().splitlines())


_IS_BYLINE = re.compile(_any_line_of(_BYLINES)).match
_IS_AUTHOR_NOTE = re.compile(_any_line_of(_AUTHOR_NOTES)).match
# Lower-casing the sentence once is several times faster than ignoring case in each pattern.
_HAS_OPENING = re.compile(rf" (?:{_any_line_of(_OPENINGS)})").match
_HAS_NOTICE = re.compile(rf" (?:{_any_line_of(_NOTICES)})").search
_HAS_SIGN = re.compile(_any_line_of(_SIGNS)).search
_HAS_FOOTER = re.compile(rf" (?:{_any_line_of(_FOOTERS)})").search
_IS_OF_ITSELF = re.compile(rf" {_OF_ITSELF}").match
_NAMES_AN_OUTLET = re.compile(rf"\b{OUTLET}").search
_REPORTS_SPEECH = re.compile(
    r'^"|[,.]"| (?:said|says|told|tells|wrote|tweeted|urged|according to)\b'
).search


def has_stop(sentence: str) -> bool:
    return sentence.rstrip("\"')] ").endswith((".", "!", "?"))


def is_footer(sentence: str) -> bool:
    """A looser test than `is_boilerplate`, for the end of an article."""
    lower = f" {sentence.lower()}"
    speaks = _HAS_FOOTER(lower) or (_IS_OF_ITSELF(lower) and _NAMES_AN_OUTLET(sentence))
    return bool(speaks or _IS_AUTHOR_NOTE(sentence)) and not _REPORTS_SPEECH(sentence)


def is_boilerplate(sentence: str) -> bool:
    """For a sentence with single spaces and plain quotes and dashes."""
    if sentence.count(" ") >= LONGEST_WORDS:
        return False
    lower = f" {sentence.lower()}"
    if _IS_BYLINE(sentence):
        return True
    if (_HAS_OPENING(lower) or _HAS_NOTICE(lower)) and not _REPORTS_SPEECH(sentence):
        return True
    return not has_stop(sentence) and bool(_HAS_SIGN(lower))
