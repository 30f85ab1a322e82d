#pragma once

#include <string_view>

namespace hedgerow::jobs {

// The colours of the series stay apart for colour-blind readers.
inline constexpr std::string_view kReportStyle = R"(
:root { color-scheme: light dark; --page: #f5f6f4; --card: #fff; --ink: #1d2420; --soft: #5d6862;
        --rule: #e1e5e1 }
@media (prefers-color-scheme: dark) {
  :root { --page: #151917; --card: #1f2522; --ink: #e7ebe8; --soft: #a0aba4; --rule: #343c37 }
}
body { margin: 0; background: var(--page); color: var(--ink);
       font: 15px/1.45 system-ui, sans-serif }
main { max-width: 1060px; margin: auto; padding: 28px 20px 40px }
h1 { margin: 0; font-size: 30px; overflow-wrap: anywhere }
h2 { margin: 30px 0 12px; font-size: 19px }
h3 { margin: 0; font-size: 16px }
header p, dt, figcaption, th { color: var(--soft); margin: 0 }
dl, dd { margin: 0 }
figure, .figures div, .card { background: var(--card); border: 1px solid var(--rule);
                              border-radius: 8px; margin: 0; padding: 14px 16px }
.figures { display: grid; gap: 10px; grid-template-columns: repeat(auto-fit, minmax(118px, 1fr)) }
.figures div { display: flex; flex-direction: column; justify-content: space-between;
               padding: 10px 12px }
.figures dt, figcaption, li { font-size: 13px }
.figures dd { font-size: 23px; font-weight: 600; overflow-wrap: anywhere }
.facts { display: grid; gap: 5px 24px; grid-template-columns: max-content 1fr }
.facts dd { overflow-wrap: anywhere }
.charts { display: grid; gap: 14px; margin-top: 14px;
          grid-template-columns: repeat(auto-fill, minmax(min(400px, 100%), 1fr)) }
figure { break-inside: avoid }
.tasks { margin-top: 14px; overflow-x: auto }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { padding: 5px 8px; text-align: right }
th { font-size: 13px; font-weight: normal }
td { border-top: 1px solid var(--rule) }
th:first-child, td:first-child { text-align: left }
.bar { width: 50% }
.bar div { height: 12px; background: currentColor }
ul { display: flex; flex-wrap: wrap; gap: 0 16px; list-style: none; margin: 4px 0; padding: 0 }
li[class]::before { content: ""; display: inline-block; width: 16px; margin: 0 6px 3px 0;
                    border-top: 3px solid }
li span { color: var(--ink); overflow-wrap: anywhere }
svg { display: block; width: 100%; margin-bottom: 6px }
text { fill: var(--soft); font-size: 12px }
.middle { text-anchor: middle }
.end { text-anchor: end }
.upright { transform: rotate(-90deg) }
.grid { stroke: var(--rule) }
.guide { stroke: var(--soft); stroke-dasharray: 4 4 }
polyline { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round }
circle { fill: currentColor }
.s0 { color: #1f83c4 } .s1 { color: #e0700b } .s2 { color: #009e73 } .s3 { color: #cc79a7 }
.s4 { color: #b89b00 } .s5 { color: #56b4e9 } .s6 { color: #8a63d2 } .s7 { color: #888 }
)";

}  // namespace hedgerow::jobs
