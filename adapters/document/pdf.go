package document

import (
	"context"
	"errors"
	"fmt"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	maxPDFPages = 500
	// maxPageSpans limits the layout analysis of one page, which is quadratic in the worst case.
	maxPageSpans = 10_000
)

func convertPDF(ctx context.Context, pool pdfium.Pool, content []byte) (*Document, error) {
	instance, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return nil, fmt.Errorf("creating a PDFium instance: %w", err)
	}
	// Kill interrupts a running call and frees the instance's memory, including its documents.
	ctx, cancel := context.WithCancel(ctx)
	killed := make(chan struct{})
	context.AfterFunc(ctx, func() {
		_ = instance.Kill()
		close(killed)
	})
	defer func() {
		cancel()
		<-killed
	}()

	pages, err := readPDFPages(instance, content)
	if err != nil {
		return nil, classifyPDFError(err)
	}
	var writer markdownWriter
	var pagesWithoutText []int
	sizes := measureFontSizes(pages)
	for i, spans := range pages {
		writer.writePageMarker(i + 1)
		if len(spans) == 0 {
			pagesWithoutText = append(pagesWithoutText, i+1)
			writer.writeParagraph("[This page has no text. It is scanned or blank.]")
		}
		writePDFPage(&writer, spans, sizes)
	}
	if len(pagesWithoutText) == len(pages) {
		return nil, newError(ReasonNoText, "the PDF has no text and is probably scanned; run OCR on it, or attach its pages as images")
	}
	document, err := writer.buildDocument(FormatPDF)
	if err == nil {
		document.PagesWithoutText = pagesWithoutText
	}
	return document, err
}

func classifyPDFError(err error) error {
	if _, ok := errors.AsType[*Error](err); ok {
		return err
	}
	if errors.Is(err, pdfiumerrors.ErrPassword) || errors.Is(err, pdfiumerrors.ErrSecurity) {
		return newError(ReasonEncrypted, "the PDF is encrypted; attach a copy without a password")
	}
	if errors.Is(err, pdfiumerrors.ErrFormat) {
		return newError(ReasonCorrupt, "the PDF is corrupt; download or export it again")
	}
	return newError(ReasonCorrupt, "the PDF is corrupt or needs more than %d MiB of memory; export it again, or attach fewer pages", maxPDFMemoryBytes>>20)
}

func readPDFPages(instance pdfium.Pdfium, content []byte) ([][]span, error) {
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &content})
	if err != nil {
		return nil, err
	}
	count, err := instance.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return nil, err
	}
	if count.PageCount > maxPDFPages {
		return nil, newError(ReasonTooLarge, "the PDF has %d pages, over the limit of %d; attach only the relevant pages", count.PageCount, maxPDFPages)
	}
	pages := make([][]span, count.PageCount)
	textBytes := 0
	for i := range pages {
		// PDFium closes the previous page when another index is requested.
		reader := pageReader{instance: instance, page: requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}}
		if pages[i], err = reader.readSpans(); err != nil {
			return nil, err
		}
		if len(pages[i]) > maxPageSpans {
			return nil, newError(ReasonTooLarge, "page %d has more than %d lines or cells; attach the PDF without it", i+1, maxPageSpans)
		}
		for _, s := range pages[i] {
			textBytes += len(s.text)
		}
		if textBytes > maxTextBytes {
			return nil, newSizeError("the text", maxTextBytes)
		}
	}
	return pages, nil
}
