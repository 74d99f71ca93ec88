package document

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"roundtable/internal/testutil/pdftest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	scannedPage = "q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID a EI Q"
	textPage    = "BT /F 10 Tf 50 700 Td (Hello world) Tj ET"
)

func TestPDFColumnsAreInReadingOrder(t *testing.T) {
	for _, name := range []string{"columns-chromium.pdf", "columns-libreoffice.pdf"} {
		text := collapseSpaces(mustConvert(t, name, readFixture(t, name)).Text)
		assert.Equal(t, []string{"1", "1", "2", "3", "4", "5", "6"}, regexp.MustCompile(`\d`).FindAllString(text, -1), name)
		assert.Equal(t, 4, strings.Count(text, "explains how a worker claims one job, renews its lease and records the result before it takes another."), name)
		assert.Equal(t, 2, strings.Count(text, "작업자는 작업을 하나 가져와서 임대를 갱신하고 결과를 기록한 다음에"), name)
	}
}

func TestPDFPagesWithoutTextAreListed(t *testing.T) {
	document := mustConvert(t, "mixed.pdf", pdftest.BuildPDF(textPage, scannedPage))
	assert.Equal(t, []int{2}, document.PagesWithoutText)
	assert.Equal(t, "[Page 1]\n\nHello world\n\n[Page 2]\n\n[This page has no text. It is scanned or blank.]\n", document.Text)
}

func TestPDFLineBreaksArePreserved(t *testing.T) {
	for name, test := range map[string]struct{ stream, expected string }{
		"hyphen":  {"BT /F 10 Tf 50 700 Td (A long migra-) Tj 0 -12 Td (tion plan) Tj ET", "A long migra-\ntion plan"},
		"rotated": {"BT /F 10 Tf 0 1 -1 0 100 100 Tm (First line here) Tj 0 -12 Td (second line) Tj ET", "First line here\nsecond line"},
		"marker":  {"BT /F 10 Tf 50 700 Td ([Page 9]) Tj ET", `\[Page 9]`},
	} {
		assert.Equal(t, "[Page 1]\n\n"+test.expected+"\n", mustConvert(t, "a.pdf", pdftest.BuildPDF(test.stream)).Text, name)
	}
}

func TestPDFTimeoutInterruptsEngine(t *testing.T) {
	content := pdftest.BuildPDF(slices.Repeat([]string{strings.Repeat("q Q ", 1_000_000)}, 10)...)
	converter := NewConverter(Options{Timeout: 50 * time.Millisecond})
	converter.engine = sharedConverter.engine
	_, err := converter.Convert(t.Context(), "slow.pdf", content)
	assertRejected(t, err, ReasonTimeout, "50ms")

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	require.NoError(t, converter.slots.Acquire(ctx, maxConcurrentConversions), "the conversion must release its slot")
	_, err = converter.Convert(t.Context(), "a.txt", []byte("Text needs no slot."))
	require.NoError(t, err)
	assert.Contains(t, mustConvert(t, "a.pdf", pdftest.BuildPDF(textPage)).Text, "Hello world")
}

func TestPDFEngineIsLoadedOnlyWhileInUse(t *testing.T) {
	converter := NewConverter(Options{CacheDirectory: pdftest.GetCacheDirectory(), IdleTimeout: time.Millisecond})
	isUnloaded := func() bool {
		converter.engine.mutex.Lock()
		defer converter.engine.mutex.Unlock()
		return converter.engine.pool == nil
	}
	require.True(t, isUnloaded())
	for range 2 {
		_, err := converter.Convert(t.Context(), "a.pdf", pdftest.BuildPDF(textPage))
		require.NoError(t, err)
		require.Eventually(t, isUnloaded, 10*time.Second, 5*time.Millisecond)
	}
}
