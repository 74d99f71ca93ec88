package document

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"roundtable/internal/testutil/pdftest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/unicode"
)

// sharedConverter gives all tests one PDF engine, whose compiled code is cached between runs.
var sharedConverter = NewConverter(Options{CacheDirectory: pdftest.GetCacheDirectory(), Timeout: 2 * time.Minute})

func readFixture(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return content
}

func mustConvert(t testing.TB, name string, content []byte) *Document {
	t.Helper()
	document, err := sharedConverter.Convert(t.Context(), name, content)
	require.NoError(t, err)
	return document
}

func assertRejected(t *testing.T, err error, reason Reason, message string) {
	t.Helper()
	var refusal *Error
	require.ErrorAs(t, err, &refusal)
	assert.Equal(t, reason, refusal.Reason)
	assert.Contains(t, refusal.Message, message)
}

func encodePNG(t *testing.T, source image.Image) []byte {
	var buffer bytes.Buffer
	require.NoError(t, png.Encode(&buffer, source))
	return buffer.Bytes()
}

func TestConversionPreservesStructureForAnyExtension(t *testing.T) {
	for name, format := range map[string]Format{
		"rfc-chromium.pdf": FormatPDF, "rfc-libreoffice.pdf": FormatPDF, "rfc.docx": FormatDocx, "rfc.html": FormatHTML,
	} {
		t.Run(name, func(t *testing.T) {
			document := mustConvert(t, "wrong.png", readFixture(t, name))
			assert.Equal(t, format, document.Format)
			for _, expected := range []string{
				"# Queue migration\n\nWe move the billing jobs from cron to a durable queue.\n\n## Goals\n\n- No job is lost\n",
				"  - Even after a crash\n- Retries are bounded\n",
				"1. Create the table\n2. Drain the old jobs\n\n| Option | Cost | Risk |\n",
				"| Postgres | 120 | Vacuum falls behind when the queue grows faster than the workers drain it |\n| Redis |  | Data loss |\n",
				"## 한국어 요약\n\n결제 작업을 새로운 대기열로 옮깁니다",
				"| 배포 | 민수 |\n",
			} {
				assert.Contains(t, document.Text, expected)
			}
			line := slices.Index(strings.Split(document.Text, "\n"), "## 한국어 요약") + 1
			section, _ := document.Outline.FindSection(line)
			assert.Equal(t, Section{Title: "한국어 요약", Level: 2, Line: line}, section)
			section, _ = document.Outline.FindSection(line - 1)
			assert.Equal(t, "Steps", section.Title)
			page, found := document.Outline.FindPage(line)
			if assert.Equal(t, format == FormatPDF, found) && found {
				assert.Equal(t, Page{Number: 2, Line: line - 2}, page)
			}
		})
	}
}

func TestInvalidInputIsRejectedWithReason(t *testing.T) {
	pdf, docx := readFixture(t, "rfc-chromium.pdf"), readFixture(t, "rfc.docx")
	smallPNG := encodePNG(t, image.NewGray(image.Rect(0, 0, 50, 50)))
	largePNG := slices.Clone(smallPNG)
	binary.BigEndian.PutUint32(largePNG[16:], 10_000)
	binary.BigEndian.PutUint32(largePNG[20:], 10_000)
	binary.BigEndian.PutUint32(largePNG[29:], crc32.ChecksumIEEE(largePNG[12:29]))
	for _, test := range []struct {
		name    string
		content []byte
		reason  Reason
		message string
	}{
		{"encrypted.pdf", readFixture(t, "encrypted.pdf"), ReasonEncrypted, "password"},
		{"truncated.pdf", pdf[:len(pdf)/2], ReasonCorrupt, "truncated"},
		{"corrupt.pdf", []byte("%PDF-1.4\nabc\n%%EOF"), ReasonCorrupt, "corrupt"},
		{"long.pdf", pdftest.BuildPDF(make([]string, 2000)...), ReasonTooLarge, "2000 pages"},
		{"scanned.pdf", pdftest.BuildPDF(scannedPage, scannedPage), ReasonNoText, "scanned"},
		{"legacy.docx", readFixture(t, "legacy.doc"), ReasonUnsupported, ".doc,"},
		{"truncated.docx", docx[:len(docx)/2], ReasonCorrupt, "truncated"},
		{"bomb.docx", buildZip(t, map[string]string{"word/document.xml": strings.Repeat(" ", maxDocxXMLBytes+1)}), ReasonTooLarge, "decompressed"},
		{"nested.docx", buildZip(t, map[string]string{"word/document.xml": strings.Repeat("<a>", 1000)}), ReasonTooLarge, "nesting"},
		{"malformed.docx", buildZip(t, map[string]string{"word/document.xml": "<document><body>"}), ReasonCorrupt, "corrupt"},
		{"sheet.docx", buildZip(t, map[string]string{"xl/workbook.xml": "<a/>"}), ReasonUnsupported, "not a Word file"},
		{"large.png", largePNG, ReasonTooLarge, "10000 × 10000"},
		{"truncated.png", smallPNG[:45], ReasonCorrupt, "truncated"},
		{"span.html", []byte(`<table><tr><td colspan=99999 rowspan=99999>a</table>`), ReasonTooLarge, "table cells"},
		{"nested.html", []byte(strings.Repeat("<div>", 5000)), ReasonTooLarge, "nesting"},
		{"script.html", []byte(`<html><script>run()</script>`), ReasonNoText, "no text"},
		{"binary.txt", []byte{1, 0, 2}, ReasonUnsupported, "not text"},
		{"empty.pdf", nil, ReasonEmpty, "empty"},
		{"large.log", make([]byte, MaxFileBytes+1), ReasonTooLarge, "50 MB"},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := sharedConverter.Convert(t.Context(), test.name, test.content)
			assertRejected(t, err, test.reason, test.message)
		})
	}
}

func TestTextIsUnchanged(t *testing.T) {
	const text = "<p align=center>한글</p>\r\n# Title\r\n```sh\r\n# comment\r\n```\r\n## C#\r\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, content := range []string{text, "\ufeff" + text, utf16} {
		document := mustConvert(t, "README.md", []byte(content))
		assert.Equal(t, text, document.Text)
		assert.Equal(t, []Section{{"Title", 1, 2}, {"C#", 2, 6}}, document.Outline.Sections)
	}
	assert.Empty(t, mustConvert(t, "run.sh", []byte("# comment\n")).Outline.Sections)
	assert.Equal(t, FormatText, mustConvert(t, "notes.pdf", []byte("BMW uses %PDF-1.4")).Format)
}

func TestHTMLIsDecodedWithItsCharset(t *testing.T) {
	legacy, err := korean.EUCKR.NewEncoder().String(`<meta charset="euc-kr"><p>한글</p>`)
	require.NoError(t, err)
	for _, content := range []string{legacy, "<div>" + strings.Repeat(" ", 2000) + "한글</div>"} {
		assert.Equal(t, "한글\n", mustConvert(t, "canvas.html", []byte(content)).Text)
	}
}

func TestHTMLPreservesCheckboxesAndOmitsImageData(t *testing.T) {
	content := `<ul><li><input type=checkbox checked>Done<li><input type=checkbox>Open</ul><img alt=Plot src="data:image/png;base64,AAAA">`
	assert.Equal(t, "- ☑ Done\n- ☐ Open\n\n![Plot](embedded)\n", mustConvert(t, "canvas.html", []byte(content)).Text)
}

func TestImagesFitVendorLimits(t *testing.T) {
	small := image.NewGray(image.Rect(0, 0, 4, 2))
	var gifContent, jpegContent bytes.Buffer
	require.NoError(t, gif.Encode(&gifContent, small, nil))
	require.NoError(t, jpeg.Encode(&jpegContent, image.NewGray(image.Rect(0, 0, 16_000, 8)), nil))
	exif := []byte("\xff\xe1\x00\x08Exif\x00\x00")
	webp, err := base64.StdEncoding.DecodeString("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")
	require.NoError(t, err)
	noise := image.NewNRGBA(image.Rect(0, 0, 1000, 1000))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	for _, test := range []struct {
		content       []byte
		format        string
		width, height int
	}{
		{encodePNG(t, small), "png", 4, 2},
		{gifContent.Bytes(), "png", 4, 2},
		{webp, "webp", 1, 1},
		{encodePNG(t, noise), "png", 1000, 1000},
		{slices.Insert(jpegContent.Bytes(), 2, exif...), "jpeg", 8000, 4},
	} {
		result := mustConvert(t, "image.txt", test.content).Image
		config, format, err := image.DecodeConfig(bytes.NewReader(result.Content))
		require.NoError(t, err)
		assert.Equal(t, test.format, format)
		assert.Equal(t, "image/"+format, result.MediaType)
		assert.Equal(t, []int{test.width, test.height, test.width, test.height}, []int{config.Width, config.Height, result.Width, result.Height})
		assert.LessOrEqual(t, len(result.Content), maxImageBytes)
		assert.Equal(t, format == "jpeg", bytes.Contains(result.Content, exif))
	}
}
