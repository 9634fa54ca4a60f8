// The document arrives as JSON. Its strings are only ever shown, never evaluated.
#let source = json(bytes(sys.inputs.document))

#let (ink, muted, faint, hairline, ground, accent) = ("1d2733", "566270", "b9c2cc", "e6e9ed", "f5f6f8", "1f5c8b").map(rgb)
#let tones = (
  high: ("9c2a20", "fbe9e6").map(rgb),
  medium: ("7d5200", "fdf2d9").map(rgb),
  low: ("1f5c8b", "e7f0f7").map(rgb),
  good: ("22664e", "e5f3ec").map(rgb),
  neutral: ("566270", "f0f2f5").map(rgb),
)
#let small = text.with(size: 8.5pt, fill: muted)

#set document(title: source.title + ": " + source.genre, description: source.footer, date: none)
#set page(
  paper: "a4",
  margin: (x: 19mm, top: 19mm, bottom: 22mm),
  footer: grid(columns: (1fr, auto), gutter: 1em, small(size: 7.5pt, source.footer), small(context counter(page).display("1 / 1", both: true))),
)
#set text(font: "Libertinus Serif", size: 10.5pt, fill: ink, lang: "en")
#set par(leading: 0.58em, spacing: 0.95em)
#set list(spacing: 0.8em)
#show raw: set text(size: 0.95em)
#show link: set text(fill: accent)
#show heading: set text(weight: "semibold")
#show heading.where(level: 2): set text(size: 12pt)
#show heading.where(level: 2): set block(above: 1.7em, below: 0.8em)
#show heading.where(level: 3): set text(size: 10.5pt)
#show heading.where(level: 1): it => if it.numbering == none { block(above: 1.2em, below: 0.7em, sticky: true, text(size: 13pt, it.body)) } else {
  block(width: 100%, above: 2.2em, below: 0.9em, sticky: true, stroke: (top: 0.6pt + ink), inset: (top: 9pt), {
    set text(size: 16pt)
    text(fill: accent, counter(heading).display("1")) + h(0.7em) + it.body
  })
}
// A long name with no spaces would otherwise run off the page.
#show regex("[^\\s]{26,}"): it => it.text.clusters().map(box).join()

#let inline(part) = {
  if type(part) == str { part }
  else if type(part) == array { part.map(inline).map(each => [#each]).join() }
  else if part.kind == "Strong" { text(weight: "semibold", part.text) }
  else if part.kind == "Code" { raw(part.text) }
  else if part.kind == "Link" { link(label(part.target), part.text) }
  else if part.kind == "Tag" {
    let (tone, tint) = tones.at(part.tone)
    box(fill: tint, inset: (x: 3.5pt), outset: (y: 2.2pt), radius: 1.5pt, text(size: 8pt, weight: "semibold", fill: tone, part.text))
  } else if part.kind == "Bar" {
    box(part.text + h(5pt) + box(width: 44pt, height: 5pt, fill: ground, align(left, rect(width: part.length * 100%, height: 100%, fill: accent))))
  } else {
    let color = if part.shade < 0 { rgb("c2611f") } else { accent }
    table.cell(fill: color.lighten(100% - calc.abs(part.shade) * 52%), part.text)
  }
}

// On one page, unless that would leave a large gap or it could not fit.
#let together(body, ..spacing) = block(..spacing, layout(room => block(breakable: measure(body, width: room.width).height > 125mm, body)))

// On two lines, so that a long heading does not widen a column of short numbers.
#let folded(name) = {
  let words = if type(name) == str and name.len() > 12 { name.split(" ") } else { () }
  if words.len() < 2 { return name }
  let halves = range(1, words.len()).map(cut => (words.slice(0, cut), words.slice(cut)).map(half => half.join(" ")))
  halves.sorted(key: lines => calc.max(..lines.map(str.len))).first().join("\n")
}

#let set-table(part, narrow) = {
  set text(size: if part.heat_map { 7.5pt } else if narrow { 8.5pt } else { 9pt }, number-width: "tabular")
  set par(leading: 0.45em)
  let letters = part.layout.clusters()
  let last = letters.len() - 1
  let (across, down) = if narrow or part.heat_map { (3pt, 2.7pt) } else { (5pt, 3.8pt) }
  if part.caption != "" { block(sticky: true, above: 1.6em, below: 0.6em, text(weight: "semibold", part.caption)) }
  let header = part.header.zip(letters).map(((name, letter)) => if letter == "w" or last < 5 or part.heat_map { name } else { folded(name) })
  let keep = if part.heat_map { block.with(breakable: false) } else if narrow or part.rows.len() > 16 { block } else { together }
  keep(table(
    columns: if part.heat_map { (auto,) + (calc.min(46pt, 380pt / last),) * last } else {
      letters.map(letter => if letter == "w" or "w" not in letters { 1fr } else { auto })
    },
    align: (x, y) => (if part.heat_map and x > 0 { center } else if letters.at(x) == "r" { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x, y) => (y: down, left: if x == 0 { 0pt } else { across }, right: if x == last and not part.heat_map { 0pt } else { across }),
    stroke: if part.heat_map { 0.6pt + white } else { (x, y) => (bottom: if y == 0 { 0.6pt + faint } else { 0.4pt + hairline }) },
    table.header(..header.map(name => text(fill: muted, inline(name)))),
    ..part.rows.map(row => row.map(cell => if type(cell) == str { cell } else { inline(cell) })).flatten(),
  ))
}

#let blocks(parts, level, narrow: false, numbered: false) = for (at, part) in parts.enumerate() {
  if part.kind == "Section" {
    let title = heading(level: level, numbering: if numbered { "1" }, outlined: numbered, bookmarked: true, part.title)
    if part.id == "" { title } else [#title#label(part.id)]
    blocks(part.blocks, level + 1, narrow: narrow)
  } else if part.kind == "Paragraph" {
    block(sticky: at == 0 and parts.len() > 1, par(if part.small { small(size: 9pt, inline(part.text)) } else { inline(part.text) }))
  } else if part.kind == "Callout" {
    let (tone, tint) = tones.at(part.tone)
    block(width: 100%, fill: tint, stroke: (left: 2pt + tone), inset: (x: 9pt, y: 7pt), inline(part.text))
  } else if part.kind == "Bullets" {
    list(..part.entries.map(inline))
  } else if part.kind == "Fields" {
    set text(size: 9.5pt)
    table(
      columns: (if narrow { 45% } else { 24% }, 1fr),
      inset: (left: 0pt, right: 6pt, y: 4pt),
      stroke: (x, y) => (top: 0.4pt + hairline),
      ..part.entries.map(((name, value)) => (text(fill: muted, inline(name)), inline(value))).flatten(),
    )
  } else if part.kind == "Command" {
    block(width: 100%, fill: ground, inset: 9pt, radius: 2pt, raw(part.text))
  } else if part.kind == "KeyFigures" {
    block(above: 1.4em, below: 1.4em, grid(columns: (1fr,) * part.entries.len(), gutter: 12pt, ..part.entries.map(entry => {
      set par(leading: 0.45em)
      block(width: 100%, stroke: (top: 1.2pt + accent), inset: (top: 7pt), stack(
        spacing: 7pt, small(entry.label), text(size: 18pt, weight: "semibold", entry.value), small(entry.note),
      ))
    })))
  } else if part.kind == "Table" {
    set-table(part, narrow)
  } else if part.kind == "Figure" {
    block(breakable: false, width: if narrow { 100% } else { 55% }, above: 1.3em, {
      image(bytes(part.svg), format: "svg", width: 100%, alt: part.description)
      if part.caption != "" { block(above: 0.6em, small(part.caption)) }
    })
  } else if part.kind == "Columns" {
    let sides = (part.left, part.right).map(side => blocks(side, level, narrow: true))
    together(above: 1.2em, below: 1.2em, grid(columns: (1fr, 1fr), gutter: 18pt, ..sides))
  }
}

#text(size: 8.5pt, weight: "semibold", fill: accent, tracking: 0.09em, upper(source.genre))
#block(above: 10pt, below: 11pt, text(size: 25pt, weight: "semibold", source.title))
#small(size: 9pt, inline(source.subtitle))
#blocks(source.front, 1)
#block(breakable: false, above: 1.6em, {
  heading(outlined: false)[Contents]
  set text(size: 9.5pt)
  show link: set text(fill: ink)
  block(height: calc.ceil(source.sections.len() / 2) * 12pt, columns(2, outline(title: none, depth: 1)))
})
#pagebreak(weak: true)
#blocks(source.sections, 1, numbered: true)
