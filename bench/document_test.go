package bench

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"roundtable/adapters/document"
	"roundtable/internal/testutil/pdftest"
)

// BenchmarkConvertPDF converts pages of 3,200 characters. Word processors write an object per line, browsers per glyph.
func BenchmarkConvertPDF(b *testing.B) {
	const line = "A worker claims one job, renews its lease and records the result before the next"
	converter := document.NewConverter(document.Options{CacheDirectory: pdftest.GetCacheDirectory(), Timeout: time.Minute})
	defer converter.Close()
	_, err := converter.Convert(b.Context(), "load.pdf", pdftest.BuildPDF("BT /F 10 Tf 50 700 Td (Hello) Tj ET"))
	require.NoError(b, err)
	for _, layout := range []struct{ name, line string }{
		{"line", "(" + line + ") Tj 0 -14 Td "},
		{"glyph", "(" + strings.Join(strings.Split(line, ""), ") Tj 6 0 Td (") + fmt.Sprintf(") Tj %d -14 Td ", -6*(len(line)-1))},
	} {
		for _, pageCount := range []int{25, 100, 400} {
			content := pdftest.BuildPDF(slices.Repeat([]string{"BT /F 10 Tf 50 740 Td " + strings.Repeat(layout.line, 40) + "ET"}, pageCount)...)
			b.Run(fmt.Sprintf("object=%s/pages=%d", layout.name, pageCount), func(b *testing.B) {
				for b.Loop() {
					converted, err := converter.Convert(b.Context(), "long.pdf", content)
					require.NoError(b, err)
					require.Len(b, converted.Outline.Pages, pageCount)
				}
			})
		}
	}
}
