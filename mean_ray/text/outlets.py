"""Where an outlet names itself: "told CNN", "The Hill has learned", "Fox News' Chad Pergram".

A served article comes without its outlet, so the name goes wherever the wording is an outlet's way
of speaking of itself, whichever outlet it is. A story about CNN keeps its other mentions.
"""

import re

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
