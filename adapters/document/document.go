// Package document converts an attached file to Markdown text or to an image that model vendors accept. It detects the
// format from the content, and limits the memory and time that one file can use.
package document

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"roundtable/rt"
)

const (
	// MaxFileBytes is the size of the largest file that Convert accepts. Callers can check it before a download.
	MaxFileBytes = rt.MaxFileBytes

	maxTextBytes             = 10_000_000
	headerBytes              = 1024
	maxConcurrentConversions = 4
	defaultTimeout           = 20 * time.Second
	defaultIdleTimeout       = time.Minute
)

// Format is the detected format of a file.
type Format string

// The formats that Convert accepts.
const (
	FormatText  Format = "text"
	FormatHTML  Format = "html"
	FormatPDF   Format = "pdf"
	FormatDocx  Format = "docx"
	FormatImage Format = "image"
)

// Document is a converted file. Either Text or Image is set.
type Document struct {
	Format Format
	// Text is Markdown, or the decoded content for FormatText. Each page starts with a line such as "[Page 3]".
	Text    string
	Outline Outline
	// PagesWithoutText lists the 1-based numbers of the PDF pages that are scanned or blank.
	PagesWithoutText []int
	Image            *Image
}

// Options configures a Converter. The zero value is valid.
type Options struct {
	// CacheDirectory stores the compiled PDF engine. If it is empty, each load compiles the engine, which takes seconds.
	// Its files are executed, so other users must not be able to write to it.
	CacheDirectory string
	// Timeout limits one conversion, excluding queueing and loading the PDF engine. The default is 20 seconds.
	Timeout time.Duration
	// IdleTimeout is how long the PDF engine stays loaded after its last use. The default is one minute.
	IdleTimeout time.Duration
}

// Converter converts files. It is safe for concurrent use; a process should share one.
type Converter struct {
	timeout time.Duration
	slots   *semaphore.Weighted
	engine  *pdfEngine
}

// NewConverter returns a Converter. The PDF engine is not loaded until the first PDF.
func NewConverter(options Options) *Converter {
	if options.Timeout == 0 {
		options.Timeout = defaultTimeout
	}
	if options.IdleTimeout == 0 {
		options.IdleTimeout = defaultIdleTimeout
	}
	return &Converter{
		timeout: options.Timeout,
		slots:   semaphore.NewWeighted(maxConcurrentConversions),
		engine:  &pdfEngine{cacheDirectory: options.CacheDirectory, idleTimeout: options.IdleTimeout},
	}
}

// Close releases the PDF engine without waiting for the idle timeout. An engine that is in use is released when idle.
func (c *Converter) Close() { c.engine.unloadIfIdle() }

// Convert converts content, which must not be modified afterwards. The extension of name only selects the text format: an HTML
// fragment, Markdown, or neither. The error is an *Error if content is rejected; any other error is ctx.Err() or an internal
// failure.
func (c *Converter) Convert(ctx context.Context, name string, content []byte) (*Document, error) {
	if len(content) > MaxFileBytes {
		return nil, newSizeError("the file", MaxFileBytes)
	}
	format, err := detectFormat(name, content)
	if err != nil {
		return nil, err
	}
	if format == FormatText {
		return convertText(name, content)
	}
	if err := c.slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	type result struct {
		document *Document
		err      error
	}
	// Compilation and the image and HTML libraries ignore ctx. The goroutine keeps its slot until they return.
	done := make(chan result, 1)
	conversionCtx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	startTimer := func() *time.Timer {
		return time.AfterFunc(c.timeout, func() {
			cancel(newError(ReasonTimeout, "reading the file took more than %s; attach a smaller part of it", c.timeout))
		})
	}
	go func() {
		var r result
		defer func() {
			if value := recover(); value != nil {
				r.err = fmt.Errorf("converting %s content: panic: %v", format, value)
			}
			c.slots.Release(1)
			done <- r
		}()
		r.document, r.err = c.convertFormat(conversionCtx, format, content, startTimer)
	}()
	select {
	case r := <-done:
		if conversionCtx.Err() == nil {
			return r.document, r.err
		}
	case <-conversionCtx.Done():
	}
	return nil, context.Cause(conversionCtx)
}

func (c *Converter) convertFormat(ctx context.Context, format Format, content []byte, startTimer func() *time.Timer) (*Document, error) {
	if format == FormatPDF {
		pool, err := c.engine.acquirePool()
		if err != nil {
			return nil, err
		}
		defer c.engine.releasePool()
		defer startTimer().Stop()
		return convertPDF(ctx, pool, content)
	}
	defer startTimer().Stop()
	switch format {
	case FormatDocx:
		return convertDocx(ctx, content)
	case FormatHTML:
		return convertHTML(ctx, content)
	default:
		return convertImage(content)
	}
}

// detectFormat returns the candidate format of content. The format's converter validates it.
func detectFormat(name string, content []byte) (Format, error) {
	header := content[:min(len(content), headerBytes)]
	hasPrefix := func(prefix string) bool { return bytes.HasPrefix(header, []byte(prefix)) }
	switch mediaType := http.DetectContentType(header); {
	case bytes.HasPrefix(bytes.TrimLeft(header, "\ufeff \t\r\n"), []byte("%PDF-")):
		// Checked before the engine loads. PDFium would silently recover only a part of a truncated file.
		trailer := bytes.TrimRight(content, "\x00")
		if !bytes.Contains(trailer[max(0, len(trailer)-4096):], []byte("%%EOF")) {
			return "", newError(ReasonCorrupt, "the PDF is truncated; download or export it again")
		}
		return FormatPDF, nil
	case mediaType == "application/zip":
		return FormatDocx, nil
	case mediaType == "image/png", mediaType == "image/jpeg", mediaType == "image/gif", mediaType == "image/webp":
		return FormatImage, nil
	case hasPrefix("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"):
		// An OLE container is either a legacy Office file or an encrypted OOXML file. Stream names are UTF-16.
		if bytes.Contains(content, []byte(strings.Join(strings.Split("EncryptedPackage", ""), "\x00"))) {
			return "", newError(ReasonEncrypted, "the Office file is encrypted; attach a copy without a password")
		}
		return "", newError(ReasonUnsupported, "the file is in a legacy format such as .doc, .xls, .ppt or .hwp; save it as .docx or PDF")
	case hasPrefix(`{\rtf`):
		return "", newError(ReasonUnsupported, "the file is RTF; save it as .docx or PDF")
	case hasPrefix("II*\x00"), hasPrefix("MM\x00*"), hasPrefix("\x00\x00\x00") && (bytes.Contains(header, []byte("ftyphei")) || bytes.Contains(header, []byte("ftypavif"))):
		return "", newError(ReasonUnsupported, "the file is a TIFF, HEIC or AVIF image; save it as PNG or JPEG")
	case isHTML(name, header):
		return FormatHTML, nil
	}
	return FormatText, nil
}
