"""What the made-up skills are made of. Each skill is one task, done on one subject."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Subject:
    team: str
    name: str
    things: str
    terms: list[str]


@dataclass(frozen=True)
class Task:
    names: list[str]
    """The second is for a near-duplicate."""
    openings: list[str]
    occasions: list[str]
    requests: list[str]


def _rows(table: str) -> list[list[str]]:
    return [line.split(" | ") for line in table.strip().splitlines()]


_SUBJECTS = """
platform | terraform | Terraform modules | state locking, provider pins, workspaces, remote backends
platform | helm | Helm charts | values files, release hooks, subcharts, rollbacks
platform | docker | Dockerfiles | base images, layer caching, build stages, entrypoints
platform | nginx | nginx sites | upstreams, TLS ciphers, rewrites, gzip
platform | alerts | Prometheus alerts | burn rates, silences, recording rules, paging
data | postgres | Postgres schemas | indexes, foreign keys, partitions, vacuum
data | dbt | dbt marts | snapshots, macros, incremental loads, lineage
data | airflow | Airflow DAGs | sensors, backfills, pools, catchup
data | kafka | Kafka topics | consumer lag, retention, offsets, compaction
data | notebook | Jupyter notebooks | kernels, dataframes, plots, widgets
web | react | React components | hooks, props, suspense, memoization
web | css | CSS stylesheets | breakpoints, specificity, dark mode, flexbox
web | graphql | GraphQL resolvers | mutations, dataloaders, fragments, cursors
web | openapi | OpenAPI specs | status codes, pagination, operation ids, auth schemes
web | playwright | Playwright scripts | locators, traces, browser contexts, screenshots
mobile | swiftui | SwiftUI screens | bindings, navigation stacks, previews, modifiers
mobile | gradle | Gradle builds | flavors, version catalogs, signing, ProGuard
mobile | push | push notifications | device tokens, deep links, badges, quiet hours
mobile | store | app store listings | keywords, ratings, subtitles, age limits
mobile | strings | translation bundles | plurals, locales, placeholders, right-to-left text
finance | invoice | supplier invoices | VAT, purchase orders, due dates, credit notes
finance | payroll | payroll runs | overtime, pensions, deductions, payslips
finance | forecast | cash forecasts | runway, receivables, scenarios, seasonality
finance | expenses | expense claims | receipts, mileage, per diems, approvers
finance | ledger | ledger journals | accruals, depreciation, month-end close, cost centres
legal | nda | confidentiality agreements | carve-outs, governing law, survival, remedies
legal | privacy | privacy notices | consent, GDPR, processors, cookies
legal | licence | open-source licences | copyleft, attribution, patent grants, SPDX
legal | lease | office leases | break clauses, rent, deposits, subletting
legal | trademark | trademark filings | Nice classes, oppositions, renewals, specimens
growth | newsletter | email newsletters | subject lines, segments, unsubscribes, open rates
growth | seo | landing pages | meta tags, backlinks, headlines, conversion
growth | ads | ad campaigns | bids, audiences, creatives, click-through
growth | survey | customer surveys | NPS, sampling, Likert scales, leading questions
growth | pitch | sales decks | objections, pricing slides, testimonials, speaker notes
people | hiring | job postings | salary bands, seniority, inclusive wording, perks
people | onboarding | onboarding checklists | buddies, laptops, first-week goals, probation
people | rota | on-call rotas | handovers, swaps, holidays, escalation
people | okr | quarterly OKRs | key results, owners, stretch targets, check-ins
people | helpdesk | helpdesk tickets | refunds, SLAs, canned replies, priorities
"""

# A paragraph for each task: its names, what it does, when to use it, and what users ask.
_TASKS = """
review | critique
Reviews {} and points out mistakes | Critiques {}, pointing out each mistake for review
wants feedback or a second opinion before approval | asks for a second opinion or feedback
Give me feedback on these {} | I need a second opinion on our {} | Review the {} for mistakes

create | draft
Creates new {} from scratch | Drafts brand new {} from a blank page
is starting from nothing and needs a first draft | needs to create a first version from scratch
Create new {} from scratch | I need a first draft of the {} | We are starting new {} from nothing

debug | troubleshoot
Debugs broken {} down to the root cause | Troubleshoots failing {} and finds the root cause
reports an error or a sudden failure | says that something is broken or shows an error
Our {} are broken since Monday | Find the root cause of this error in the {} | Debug the failing {}

migrate | port
Migrates legacy {} to a newer system | Ports legacy {} over to the newer system
plans a migration or a cutover | is planning to migrate, or mentions a cutover
Migrate our legacy {} | Plan the cutover of the {} | Move the {} to the newer system

explain | teach
Explains {} to beginners in plain language | Teaches a beginner about {} in plain language
is confused or asks what something means | seems confused and wants the meaning explained
Explain {} to a beginner | I am confused by the {} | Put these {} in plain language

audit | compliance
Audits {} against company policy | Checks {} for compliance with company policy
must gather evidence for an auditor or regulator | faces an audit and has to gather evidence
Audit the {} against policy | The regulator wants evidence on our {} | An auditor asked for the {}

summarize | digest
Summarizes {} as a short executive brief | Condenses {} into a short brief for executives
wants highlights or a recap for leadership | asks for a summary, a recap or the highlights
Summarize the {} for leadership | Give me a short recap of the {} | Highlights of the {}, please

compare | diff
Compares two sets of {} side by side | Lays two sets of {} side by side to compare them
is choosing between alternatives or asks what differs | wants differences between alternatives
Compare these two {} | What differs between the {}? | Put the alternative {} side by side

simplify | tidy
Simplifies bloated {} and removes duplication | Tidies up bloated {} by removing duplication
complains of clutter or asks for a cleanup | wants clutter cleaned up or simplified
Simplify our bloated {} | Remove the duplication from the {} | The {} need a cleanup

estimate | size
Estimates the effort and budget of work on {} | Sizes work on {} by effort and budget
asks how long it will take or how expensive it is | needs an estimate of how long and how expensive
Estimate the effort for the {} | How long will the {} take? | What budget do the {} need?

archive | retire
Archives obsolete {} safely | Retires obsolete {} into a safe archive
wants unused ones decommissioned or deleted | is decommissioning or deleting what is unused
Archive the obsolete {} | Decommission our unused {} | Can the obsolete {} be deleted safely?

track | monitor
Tracks {} over time on a weekly dashboard | Monitors {} with a weekly dashboard over time
asks about trends, metrics or progress | wants to track metrics, progress or trends
Track the {} on a dashboard | Show weekly trends in our {} | Which metrics show progress on {}?
"""

SUBJECTS = [
    Subject(team, name, things, terms.split(", ")) for team, name, things, terms in _rows(_SUBJECTS)
]
TASKS = [Task(*_rows(paragraph)) for paragraph in _TASKS.split("\n\n")]

SCOPES = [
    "Covers {}.",
    "Knows about {}.",
    "Pays attention to {}.",
    "Handles {}, in the house style.",
    "Includes our conventions for {}.",
]
LEAD_INS = ["Use when the user", "Use this skill whenever someone", "Load it when a teammate"]
HEADINGS = ["Before you start", "Steps", "Conventions", "Pitfalls", "What to hand back", "Checks"]
ADVICE = [
    "Read what is there about {term} before you propose anything.",
    "Ask who owns {term} if the request does not say.",
    "Keep changes to {term} apart from the rest, so that they can be undone.",
    "Quote the exact line when you mention {term}.",
    "Do not guess at {term}: say what is unknown, and how to find it out.",
    "Most trouble with {things} comes from {term}, so look there first.",
    "List every assumption about {term} at the end of the answer.",
    "Where two {things} disagree on {term}, follow the more recent one.",
    "Give one worked example of {term}, with real figures.",
    "Leave {term} alone unless the request names it.",
]
UNRELATED_REQUESTS = [
    "What is a good marinade for tofu?",
    "Who won the 1998 World Cup?",
    "Suggest a name for a grey kitten",
    "How far away is the moon?",
    "Recommend a novel for a long flight",
]
