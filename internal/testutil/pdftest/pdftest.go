// Package pdftest builds PDF files for tests and benchmarks.
package pdftest

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// BuildPDF returns a PDF with one page per content stream. The font /F is Courier.
func BuildPDF(streams ...string) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Courier>>"}
	var kids strings.Builder
	var compressed, file bytes.Buffer
	compressor := zlib.NewWriter(&compressed)
	for _, stream := range streams {
		compressed.Reset()
		compressor.Reset(&compressed)
		_, _ = compressor.Write([]byte(stream))
		_ = compressor.Close()
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>", len(objects)+2),
			fmt.Sprintf("<</Filter/FlateDecode/Length %d>>\nstream\n%s\nendstream", compressed.Len(), compressed.Bytes()))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(streams), kids.String())
	file.WriteString("%PDF-1.4\n")
	var offsets strings.Builder
	for i, object := range objects {
		fmt.Fprintf(&offsets, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(&file, "xref\n0 %d\n0000000000 65535 f \n%strailer<</Size %[1]d/Root 1 0 R>>\nstartxref\n%[3]d\n%%%%EOF\n", len(objects)+1, offsets.String(), file.Len())
	return file.Bytes()
}

// GetCacheDirectory returns the directory in which all tests keep the compiled PDF engine between runs, or "".
func GetCacheDirectory() string {
	directory, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(directory, "roundtable-test", "pdf")
}
