// Letters arrive as JSON. Their strings are only ever shown, never evaluated.
#let letters = json(bytes(sys.inputs.letters))
#let (navy, grey, rule, red) = ("17365d", "4a5461", "b8c0ca", "a3241b").map(rgb)
#let margin = 0.65in

#set document(title: sys.inputs.title)
#set text(font: sys.inputs.font, fallback: false, size: 11pt, hyphenate: false, ligatures: false)
#set par(leading: 0.52em, spacing: 1.05em)
#set list(indent: 1.2em, spacing: 0.6em)
#set enum(indent: 1.2em, spacing: 0.6em)
#show heading: set text(fill: navy, weight: "semibold")
#show heading.where(level: 1): set text(size: 15pt)
#show heading.where(level: 1): set block(above: 0pt, below: 0.85em)
#show heading.where(level: 2): set text(size: 12pt)
#show heading.where(level: 2): set block(above: 1.25em, below: 0.6em)
// A word too long for a line may break anywhere.
#show regex("[^\\s]{40,}"): it => it.text.clusters().map(box).join()

#let lines(texts) = texts.map(each => [#each]).join(linebreak())

// The largest type in which the lines fit a box.
#let fitted(body, width, height) = context {
  let sized(size) = block(width: width, text(size: size, body))
  let sizes = (11pt, 10pt, 9pt, 8pt, 7pt, 6pt)
  sized(sizes.find(size => size == sizes.last() or measure(sized(size)).height <= height))
}

// The address stays in the window of a No. 10 envelope, wherever the folded sheet slides, and nothing else comes near.
#let head(letter) = block(width: 100%, height: 3.5in - margin, below: 0pt, {
  block(width: 100%, stroke: (bottom: 1pt + navy), inset: (bottom: 9pt), grid(
    columns: (1fr, 2.3in), column-gutter: 1em, align: (left + bottom, right + bottom),
    fitted(text(size: 1.8em, weight: "semibold", fill: navy, letter.sender.first()), 4in, 0.3in),
    fitted(text(size: 0.85em, fill: grey, lines(letter.sender.slice(1))), 2.3in, 0.8in),
  ))
  place(top + left, dy: 2.2in - margin, fitted(lines(letter.recipient), 3.3in, 0.92in))
  place(top + right, dy: 2.2in - margin, fitted(
    letter.references.map(((label, value)) => text(size: 0.85em, fill: grey, label) + linebreak() + value).join(parbreak()),
    1.9in, 1.1in,
  ))
})

// `next` is the tag that follows. A table stays with the words that lead to it, and the notice with the signature.
#let part((tag, rows), next) = {
  let leads = next in ("table", "aside")
  let texts = rows.map(row => row.first())
  if tag == "h1" { heading(level: 1, lines(texts)) }
  else if tag == "h2" { heading(level: 2, lines(texts)) }
  else if tag == "p" { block(breakable: false, sticky: leads or texts.last().ends-with(":"), par(lines(texts))) }
  else if tag == "ul" { block(list(..texts)) }
  else if tag == "ol" { enum(..texts) }
  else if tag == "address" { block(breakable: false, inset: (left: 1.2em), lines((strong(texts.first()), ..texts.slice(1)))) }
  else if tag == "footer" { block(breakable: false, sticky: leads, above: 1.5em, texts.map(par).join()) }
  else if tag == "aside" {
    block(breakable: false, width: 100%, above: 1.4em, stroke: 0.6pt + navy, inset: 9pt, text(size: 10pt, lines(texts)))
  } else {
    block(breakable: false, inset: (left: 1.2em), table(
      columns: (1.7in, 2.9in), inset: (x: 0pt, y: 4.5pt), stroke: (_, y) => (top: if y > 0 { 0.4pt + rule }),
      ..rows.map(((label, value)) => (label, strong(value))).flatten(),
    ))
  }
}

#let mark = context [#metadata(here().page()) <page>]

#for (number, letter) in letters.enumerate() {
  {
    set page(paper: letter.paper)
    pagebreak(weak: true, to: "odd")
  }
  set text(lang: letter.language)
  set page(
    paper: letter.paper,
    margin: (x: 1in, top: margin, bottom: 0.85in),
    header: if letter.draft != none { align(center, text(fill: red, weight: "bold", letter.draft.join(": "))) },
    background: if letter.draft != none { rotate(-40deg, text(size: 60pt, fill: luma(228), weight: "bold", letter.draft.first())) },
    footer: text(size: 8.5pt, fill: grey, grid(
      columns: (1fr, auto), column-gutter: 2em,
      lines((letter.references.last().join(" "), letter.remark).filter(each => each != none)),
      context [#letter.page #counter(page).display() / #counter(page).at(query(<page>).at(2 * number + 1).location()).first()],
    )),
  )
  counter(page).update(1)
  mark
  head(letter)
  letter.blocks.zip((..letter.blocks.slice(1).map(each => each.tag), none)).map(pair => part(..pair)).join()
  mark
}
