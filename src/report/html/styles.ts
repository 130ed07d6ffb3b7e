/** One sheet for the console and the reports. Each colour pair meets WCAG AA in both schemes. */
export const STYLES = `
:root {
  color-scheme: light dark;
  --page: light-dark(#f5f6f8, #12151b);
  --card: light-dark(#fff, #1b2029);
  --ink: light-dark(#1a1f29, #e8ebf0);
  --quiet: light-dark(#565f6e, #a3adbd);
  --line: light-dark(#dde1e8, #303847);
  --edge: light-dark(#7b8494, #7d889b);
  --accent: light-dark(#2350c8, #93b2ff);
  --on-accent: light-dark(#fff, #0e1628);
  --red: light-dark(#a8161f, #ffaaa6);
  --red-wash: light-dark(#fde8e8, #44201f);
  --amber: light-dark(#7a4a00, #f5c56b);
  --amber-wash: light-dark(#fdf1d8, #3b2e12);
  --green: light-dark(#14632f, #8fdca6);
  --green-wash: light-dark(#e1f5e7, #16321f);
  --grey-wash: light-dark(#eceef2, #29303d);
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 16px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 62rem; margin: 0 auto; padding: 1.5rem 1rem 4rem; outline: none; }
h1 { margin: 0 0 .25rem; font-size: 1.6rem; line-height: 1.25; }
h2 { margin: 2rem 0 .75rem; font-size: 1.15rem; }
h3, .card > .subject { margin: 0 0 .5rem; font-size: 1rem; }
p { margin: .5rem 0; }
a { color: var(--accent); }
code { font: .85em ui-monospace, monospace; }
:focus-visible:not(main) { outline: 3px solid var(--accent); outline-offset: 2px; }
.lead { margin: 0 0 1.25rem; color: var(--quiet); }
.quiet { color: var(--quiet); font-size: .9rem; }
.card { margin: .75rem 0; padding: 1rem; background: var(--card); border: 1px solid var(--line); border-radius: .75rem; }
.card.flush { padding: 0; }
summary { font-weight: 600; cursor: pointer; }
details[open] > summary { margin-bottom: .5rem; }

.tag { display: inline-block; flex: none; min-width: 4.6rem; padding: .1rem .5rem; border-radius: 1rem; background: var(--grey-wash); color: var(--quiet); font-size: .78rem; font-weight: 600; text-align: center; white-space: nowrap; }
.tag.critical { background: var(--red); color: var(--card); }
.tag:is(.high, .cut, .blocked, .invalid, .notheld, .lacks), .sign.cut { background: var(--red-wash); color: var(--red); }
.tag:is(.medium, .gains, .pending, .degraded, .expired), .sign:is(.pending, .gained) { background: var(--amber-wash); color: var(--amber); }
.tag:is(.approved, .ready, .held, .inforce, .loses), .sign:is(.granted, .asked) { background: var(--green-wash); color: var(--green); }
.lines, .rows, .plain { margin: 0; padding: 0; list-style: none; }
.lines li { display: flex; gap: .75rem; align-items: baseline; padding: .3rem 0; }
.lines p { margin: .1rem 0 0; }
.where { display: block; color: var(--quiet); }
.plain li { padding: .15rem 0; }

.scroll { overflow-x: auto; }
table { width: 100%; border-collapse: collapse; font-size: .9rem; }
th, td { padding: .35rem .5rem; border-top: 1px solid var(--line); text-align: left; }
thead th { border: 0; color: var(--quiet); font-size: .78rem; white-space: nowrap; }
.grid tbody th { min-width: 9rem; font-weight: 400; }
.grid tr > :first-child { position: sticky; left: 0; background: var(--card); }
.grid tr > :not(:first-child) { width: 4rem; text-align: center; }
.sign { display: inline-block; width: 1.5rem; border-radius: .4rem; background: var(--grey-wash); color: var(--quiet); font-weight: 700; line-height: 1.5rem; text-align: center; }
.legend { display: flex; flex-wrap: wrap; gap: .4rem 1.25rem; color: var(--quiet); font-size: .9rem; }

header { background: var(--card); border-bottom: 1px solid var(--line); }
.bar { display: flex; flex-wrap: wrap; gap: .25rem 1.5rem; align-items: center; max-width: 62rem; margin: 0 auto; padding: .5rem 1rem 0; }
.brand { padding-bottom: .5rem; font-size: 1.15rem; font-weight: 700; }
nav { display: flex; gap: 1.1rem; }
nav a { padding: .4rem 0 .7rem; border-bottom: 3px solid transparent; color: var(--quiet); font-weight: 600; text-decoration: none; white-space: nowrap; }
nav a[aria-current] { border-color: var(--accent); color: var(--ink); }
.user { margin: 0 0 .5rem auto; color: var(--quiet); font-size: .9rem; }
.user select { width: auto; margin-left: .4rem; }
.back { display: inline-block; margin-bottom: .5rem; font-size: .9rem; }
.rows > li + li { border-top: 1px solid var(--line); }
.row { display: flex; gap: .9rem; align-items: center; padding: .8rem 1rem; color: inherit; text-decoration: none; }
a.row:hover { background: var(--grey-wash); }
.rows > li:first-child > .row { border-radius: .7rem .7rem 0 0; }
.rows > li:last-child > .row { border-bottom-right-radius: .7rem; border-bottom-left-radius: .7rem; }
.row > .grow { flex: 1; min-width: 0; }
.row p { margin: 0; }
.notice { margin: .75rem 0; padding: .75rem 1rem; border-left: 4px solid var(--amber); border-radius: .4rem; background: var(--amber-wash); }
.notice.bad { border-color: var(--red); background: var(--red-wash); }
.notice.good { border-color: var(--green); background: var(--green-wash); }
.notice a { white-space: nowrap; }
.notice ul { margin: .25rem 0 0; padding-left: 1.25rem; }
.state { padding: 2.5rem 1rem; text-align: center; }
.state strong { font-size: 1.1rem; }
.sides { display: grid; grid-template-columns: 1fr 1fr; gap: .5rem 1.5rem; }
.sides h4 { margin: 0; color: var(--quiet); font-size: .85rem; }
.fields { display: flex; flex-wrap: wrap; gap: .75rem; align-items: end; margin: .75rem 0; }
.fields label { flex: 1 1 9rem; font-size: .9rem; font-weight: 600; }
.fields label.wide { flex: 3 1 14rem; }
input, select, button { min-height: 2.5rem; padding: .35rem .7rem; border: 1px solid var(--edge); border-radius: .5rem; background: var(--card); color: inherit; font: inherit; font-weight: 400; }
input, select { width: 100%; }
button { flex: none; font-weight: 600; cursor: pointer; }
button.primary { border-color: var(--accent); background: var(--accent); color: var(--on-accent); }
button.danger { color: var(--red); }
button:disabled { opacity: .5; cursor: not-allowed; }
.actions { display: flex; flex-wrap: wrap; gap: .75rem; margin: .75rem 0 0; }
.switch { width: 3.2rem; min-height: 1.9rem; padding: .2rem; border-radius: 1rem; background: var(--grey-wash); }
.switch::before { content: ''; display: block; width: 1.35rem; height: 1.35rem; border-radius: 50%; background: var(--edge); }
.switch[aria-checked='true'] { border-color: var(--accent); background: var(--accent); }
.switch[aria-checked='true']::before { margin-left: auto; background: var(--on-accent); }
@media (max-width: 40rem) {
  h1 { font-size: 1.35rem; }
  nav { order: 1; width: 100%; gap: 0; justify-content: space-between; font-size: .95rem; }
  .sides { grid-template-columns: 1fr; }
  .row { gap: .6rem; padding: .75rem; }
  .card:not(.flush) { padding: .75rem; }
  .lines li { gap: .5rem; font-size: .92rem; }
  .tag { min-width: 3.6rem; padding-inline: .35rem; font-size: .72rem; }
  /* Every verb must be in sight: the ones that write are on the right. */
  .grid tr > :not(:first-child) { width: 1.5rem; padding: .3rem 1px; }
  .grid thead th:not(:first-child) { writing-mode: vertical-rl; text-align: end; }
  .grid tbody th { min-width: 7rem; padding-left: 0; font-size: .8rem; }
  .sign { width: 1.3rem; line-height: 1.3rem; }
}
`;
