"""A model-written news page."""

PARAGRAPHS = [
    "The council voted on Monday to pay for a new bridge, after a debate that ran past midnight.",
    "Supporters said that the old crossing could no longer carry the town’s buses and lorries.",
    "Opponents warned that the loan would take thirty years to repay, and asked for a public vote.",
]
TEXT = "\n\n".join(PARAGRAPHS)
PAGE = f"""<!DOCTYPE html><html><head><meta charset="utf-8"><title>Bridge wins vote</title>
<link rel="canonical" href="https://www.courier.example/bridge">
<meta property="article:published_time" content="2020-03-14T09:00:00Z">
<script>track("reader")</script></head><body><nav><a href="/">Home</a></nav>
<article><h1>Bridge wins vote</h1><p>{"</p><p>".join(PARAGRAPHS)}</p></article>
<footer>Subscribe today</footer></body></html>"""
