package page

import (
	"archive/zip"
	"fmt"
	"html"
	"io"
	"strings"
	"time"

	"github.com/ivbounds/ivbounds/report/chart"
)

// WriteDOCX lays out the full report as a Word document (ECMA-376).
func WriteDOCX(w io.Writer, d *Document, o Options) error {
	var body docx
	if err := setOnPaper(&body, d, o); err != nil {
		return err
	}
	body.printf(`<w:sectPr><w:footerReference w:type="default" r:id="footer"/><w:pgSz w:w="%d" w:h="%d"/>`+
		`<w:pgMar w:top="%[3]d" w:right="%[3]d" w:bottom="%[3]d" w:left="%[3]d" w:header="567" w:footer="567" w:gutter="0"/></w:sectPr>`,
		paperWidth, paperHeight, paperMargin)

	types := `<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
		`<Default Extension="xml" ContentType="application/xml"/>` +
		`<Default Extension="png" ContentType="image/png"/><Default Extension="emf" ContentType="image/x-emf"/>` +
		contentType("document.xml", "document.main")
	files := []docxFile{wordPart("document.xml", "document", "<w:body>"+body.String()+"</w:body>")}
	links := ""
	for _, part := range []struct{ kind, root, content string }{
		{"styles", "styles", docxStyles()},
		{"numbering", "numbering", docxBullets()},
		{"settings", "settings", docxSettings},
		{"footer", "ftr", docxFooter()},
	} {
		name := part.kind + ".xml"
		files = append(files, wordPart(name, part.root, part.content))
		types += contentType(name, part.kind)
		links += relationship(part.kind, part.kind, name)
	}
	for i, p := range body.pictures {
		name := fmt.Sprintf("media/image%d.%s", i+1, p.Format)
		files = append(files, docxFile{"word/" + name, string(p.Data)})
		links += relationship(fmt.Sprint("image", i+1), "image", name)
	}
	return writeZip(w, append([]docxFile{
		packagePart("[Content_Types].xml", "Types", "content-types", types),
		packagePart("_rels/.rels", "Relationships", "relationships", relationship("document", "officeDocument", "word/document.xml")),
		packagePart("word/_rels/document.xml.rels", "Relationships", "relationships", links),
	}, files...))
}

type docxFile struct{ name, content string }

func writeZip(w io.Writer, files []docxFile) error {
	fixed := time.Date(1980, time.January, 1, 0, 0, 0, 0, time.UTC) // so the same report is the same bytes
	archive := zip.NewWriter(w)
	for _, file := range files {
		entry, err := archive.CreateHeader(&zip.FileHeader{Name: file.name, Method: zip.Deflate, Modified: fixed})
		if err != nil {
			return err
		}
		if _, err := io.WriteString(entry, file.content); err != nil {
			return err
		}
	}
	return archive.Close()
}

const (
	xmlDeclaration = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	schemas        = "http://schemas.openxmlformats.org/"
	wordNamespaces = `xmlns:w="` + schemas + `wordprocessingml/2006/main" xmlns:r="` + schemas + `officeDocument/2006/relationships"` +
		` xmlns:wp="` + schemas + `drawingml/2006/wordprocessingDrawing" xmlns:a="` + schemas + `drawingml/2006/main"` +
		` xmlns:pic="` + schemas + `drawingml/2006/picture"`
	// docxSettings keeps Word from opening the report in its compatibility mode.
	docxSettings = `<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" w:val="15"/></w:compat>`
)

func wordPart(name, root, content string) docxFile {
	return docxFile{"word/" + name, fmt.Sprintf("%s<w:%s %s>%s</w:%[2]s>", xmlDeclaration, root, wordNamespaces, content)}
}

func packagePart(name, root, schema, content string) docxFile {
	return docxFile{name, fmt.Sprintf(`%s<%s xmlns="%spackage/2006/%s">%s</%[2]s>`, xmlDeclaration, root, schemas, schema, content)}
}

func contentType(name, kind string) string {
	return fmt.Sprintf(`<Override PartName="/word/%s" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.%s+xml"/>`, name, kind)
}

func relationship(id, kind, target string) string {
	return fmt.Sprintf(`<Relationship Id="%s" Type="%sofficeDocument/2006/relationships/%s" Target="%s"/>`, id, schemas, kind, target)
}

// when returns markup if it is wanted.
func when(wanted bool, markup string) string {
	if wanted {
		return markup
	}
	return ""
}

// docxID is the name by which paragraphs refer to the style.
func (s style) docxID() string {
	return strings.ToUpper(s.name[:1]) + strings.ReplaceAll(s.name[1:], " ", "")
}

func docxStyles() string {
	font := func(name string) string {
		return fmt.Sprintf(`<w:rFonts w:ascii="%s" w:hAnsi="%[1]s" w:cs="%[1]s"/>`, name)
	}
	var x docx
	x.printf(`<w:docDefaults><w:rPrDefault><w:rPr>%s</w:rPr></w:rPrDefault></w:docDefaults>`, font(bodyFont))
	for i, s := range styles {
		isBody := styleID(i) == bodyStyle
		x.printf(`<w:style w:type="paragraph"%s w:styleId="%s"><w:name w:val="%s"/>%s<w:qFormat/><w:pPr>`,
			when(isBody, ` w:default="1"`), s.docxID(), s.name, when(!isBody, `<w:basedOn w:val="Normal"/>`))
		x.WriteString(when(s.keepWithNext, `<w:keepNext/>`))
		x.WriteString(when(s.bulleted, `<w:numPr><w:numId w:val="1"/></w:numPr>`))
		x.WriteString(when(s.ruled, `<w:pBdr><w:left w:val="single" w:sz="18" w:space="6" w:color="0B5C97"/></w:pBdr>`))
		x.printf(`<w:spacing w:before="%d" w:after="%d"/>`, s.before, s.after)
		x.WriteString(when(s.outline > 0, fmt.Sprintf(`<w:outlineLvl w:val="%d"/>`, s.outline-1)))
		x.printf(`</w:pPr><w:rPr>%s%s<w:sz w:val="%d"/><w:szCs w:val="%[3]d"/></w:rPr></w:style>`,
			when(s.monospaced, font(codeFont)), when(s.bold, `<w:b/><w:bCs/>`), s.size)
	}
	return x.String()
}

func docxBullets() string {
	return fmt.Sprintf(`<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="bullet"/>`+
		`<w:lvlText w:val="•"/><w:pPr><w:ind w:left="%d" w:hanging="%[1]d"/></w:pPr></w:lvl></w:abstractNum>`+
		`<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>`, bulletIndent)
}

func docxFooter() string {
	field := func(name string) string {
		return `<w:fldSimple w:instr="` + name + `">` + docxRun("1") + `</w:fldSimple>`
	}
	return docxParagraph(paragraph{style: footerStyle, right: true}, docxRun("Page ")+field("PAGE")+docxRun(" of ")+field("NUMPAGES"))
}

func docxRun(words string) string {
	const open = `<w:t xml:space="preserve">`
	return `<w:r>` + open + strings.ReplaceAll(html.EscapeString(words), "\n", `</w:t><w:br/>`+open) + `</w:t></w:r>`
}

func docxParagraph(p paragraph, runs string) string {
	return `<w:p><w:pPr><w:pStyle w:val="` + styles[p.style].docxID() + `"/>` +
		when(p.keepWithNext, `<w:keepNext/>`) + when(p.right, `<w:jc w:val="right"/>`) + `</w:pPr>` + runs + "</w:p>\n"
}

// docx is the markup of a document being built.
type docx struct {
	strings.Builder
	pictures []chart.Picture
}

func (x *docx) printf(format string, args ...any) { fmt.Fprintf(x, format, args...) }

func (x *docx) paragraph(p paragraph) { x.WriteString(docxParagraph(p, docxRun(p.text))) }

func (x *docx) table(t paperTable) {
	x.printf(`<w:tbl><w:tblPr><w:tblW w:w="%d" w:type="dxa"/><w:tblLayout w:type="fixed"/><w:tblCellMar>`+
		`<w:left w:w="%[2]d" w:type="dxa"/><w:right w:w="%[2]d" w:type="dxa"/></w:tblCellMar></w:tblPr><w:tblGrid>`, sum(t.widths), cellPadding)
	for _, width := range t.widths {
		x.printf(`<w:gridCol w:w="%d"/>`, width)
	}
	x.WriteString(`</w:tblGrid>`)
	const rule = ` w:val="single" w:sz="6" w:space="0" w:color="000000"/>`
	for i, row := range t.rows {
		above, below := t.rules(i)
		look := when(below, `<w:tcBorders>`+when(above, `<w:top`+rule)+`<w:bottom`+rule+`</w:tcBorders>`) + when(i == 0, `<w:vAlign w:val="bottom"/>`)
		x.printf(`<w:tr><w:trPr><w:cantSplit/>%s</w:trPr>`, when(i == 0, `<w:tblHeader/>`))
		for column, cell := range row {
			x.cell(t.widths[column], look, cell)
		}
		x.WriteString(`</w:tr>`)
	}
	if len(t.footnotes) > 0 {
		x.WriteString(`<w:tr>`)
		x.cell(sum(t.widths), fmt.Sprintf(`<w:gridSpan w:val="%d"/>`, len(t.widths)), t.footnotes...)
		x.WriteString(`</w:tr>`)
	}
	x.WriteString(`</w:tbl>`)
}

func (x *docx) cell(width int, look string, paragraphs ...paragraph) {
	x.printf(`<w:tc><w:tcPr><w:tcW w:w="%d" w:type="dxa"/>%s</w:tcPr>`, width, look)
	for _, p := range paragraphs {
		x.paragraph(p)
	}
	x.WriteString(`</w:tc>`)
}

func (x *docx) picture(p chart.Picture, width, height int, description string) {
	const emuPerTwip = 635
	x.pictures = append(x.pictures, p)
	size := fmt.Sprintf(`cx="%d" cy="%d"`, emuPerTwip*width, emuPerTwip*height)
	x.WriteString(docxParagraph(paragraph{}, fmt.Sprintf(`<w:r><w:drawing><wp:inline><wp:extent %[1]s/>`+
		`<wp:docPr id="%[2]d" name="Figure %[2]d" descr="%[3]s"/><a:graphic><a:graphicData uri="%[4]sdrawingml/2006/picture"><pic:pic>`+
		`<pic:nvPicPr><pic:cNvPr id="%[2]d" name="Figure %[2]d"/><pic:cNvPicPr/></pic:nvPicPr>`+
		`<pic:blipFill><a:blip r:embed="image%[2]d"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill>`+
		`<pic:spPr><a:xfrm><a:off x="0" y="0"/><a:ext %[1]s/></a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></pic:spPr>`+
		`</pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>`, size, len(x.pictures), html.EscapeString(description), schemas)))
}
