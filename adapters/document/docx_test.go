package document

import (
	"archive/zip"
	"bytes"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func buildZip(t *testing.T, files map[string]string) []byte {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for name, content := range files {
		file, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(file, content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return buffer.Bytes()
}

func TestDocxBodyIsConverted(t *testing.T) {
	const numbered = `<pPr><numPr><numId val="1"/></numPr></pPr>`
	for name, test := range map[string]struct{ body, expected string }{
		"tracked changes": {
			`<p><r><t>Keep </t></r><del><r><delText>old</delText></r></del><ins><r><t>new</t></r></ins>
			<moveFrom><r><t>moved</t></r></moveFrom><r><rPr><vanish/></rPr><t>hidden</t></r></p>
			<tbl><tr><tc><p><r><t>a|b</t></r></p></tc></tr><tr><trPr><del/></trPr><tc><p><r><t>row</t></r></p></tc></tr></tbl>`,
			"Keep new\n\n| a\\|b |\n| --- |\n",
		},
		"deleted list item": {
			`<p><pPr><numPr><numId val="1"/></numPr><rPr><del/></rPr></pPr></p><p>` + numbered + `<r><t>One</t></r></p><p>` + numbered + `<r><t>Two</t></r></p>`,
			"1. One\n2. Two\n",
		},
		"footnote and link": {
			`<p><hyperlink id="r1"><r><t>Claim</t></r></hyperlink><r><footnoteReference id="7"/></r></p>`,
			"Claim <https://example.com>[^1]\n\n[^1]: Source\n",
		},
		"localized heading style": {`<sdt><sdtContent><p><pPr><pStyle val="2"/></pPr><r><t>개요</t></r></p></sdtContent></sdt>`, "## 개요\n"},
		"rendered page breaks": {
			`<p><r><t>A</t><br type="page"/></r></p><p><r><lastRenderedPageBreak/><t>B</t><lastRenderedPageBreak/><t>C</t></r></p>`,
			"[Page 1]\n\nA\n\n[Page 2]\n\nB\n\n[Page 3]\n\nC\n",
		},
		"manual page break only": {`<p><r><t>A</t><br type="page"/><t>[Page 9]</t></r></p>`, "A\n\n[Page break]\n\n\\[Page 9]\n"},
		"merged cells": {
			`<tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr><p><r><t>A</t></r></p></tc><tc><p><r><t>B</t></r></p></tc></tr></tbl>`,
			"| A |  | B |\n| --- | --- | --- |\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			content := buildZip(t, map[string]string{
				"word/document.xml":            "<document><body>" + test.body + "</body></document>",
				"word/styles.xml":              `<styles><style styleId="2"><name val="heading 2"/></style></styles>`,
				"word/footnotes.xml":           `<footnotes><footnote id="7"><p><r><t>Source</t></r></p></footnote></footnotes>`,
				"word/_rels/document.xml.rels": `<Relationships><Relationship Id="r1" Target="https://example.com"/></Relationships>`,
				"word/numbering.xml": `<numbering><num numId="1"><abstractNumId val="0"/></num><abstractNum abstractNumId="0">
					<lvl ilvl="0"><start val="1"/><lvlText val="%1."/></lvl></abstractNum></numbering>`,
			})
			assert.Equal(t, test.expected, mustConvert(t, "a.docx", content).Text)
		})
	}
}
