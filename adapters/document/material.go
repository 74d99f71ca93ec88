package document

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"roundtable/bot"
	"roundtable/internal/sliceutil"
	"roundtable/rt"
)

// maxListedPages limits the page numbers that describePagesWithoutText lists.
const maxListedPages = 5

// ConvertDocument implements bot.DocumentConverter.
func (c *Converter) ConvertDocument(ctx context.Context, file bot.Document) (rt.Document, error) {
	var converted *Document
	var err error
	if file.IsSource && isHTML(file.Name, file.Content[:min(len(file.Content), headerBytes)]) {
		converted, err = convertText(file.Name, file.Content)
	} else {
		converted, err = c.Convert(ctx, file.Name, file.Content)
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return rt.NewOmittedDocument(file.Name, refusal.Message), nil
	} else if err != nil {
		return rt.Document{}, err
	}
	result := rt.Document{DocumentRef: rt.DocumentRef{Name: file.Name, Caveat: describePagesWithoutText(converted.PagesWithoutText)}, Text: converted.Text}
	if image := converted.Image; image != nil {
		result.Image = &rt.Image{MediaType: image.MediaType, Content: image.Content}
	}
	for _, page := range converted.Outline.Pages {
		result.Outline = append(result.Outline, rt.OutlineEntry{Line: page.Line, Page: page.Number})
	}
	for _, section := range converted.Outline.Sections {
		result.Outline = append(result.Outline, rt.OutlineEntry{Line: section.Line, Section: section.Title})
	}
	slices.SortStableFunc(result.Outline, func(a, b rt.OutlineEntry) int { return a.Line - b.Line })
	return result, nil
}

func describePagesWithoutText(numbers []int) string {
	switch {
	case len(numbers) == 0:
		return ""
	case len(numbers) == 1:
		return "no text on page " + strconv.Itoa(numbers[0])
	case len(numbers) > maxListedPages:
		return "no text on " + rt.Pluralize(len(numbers), "page")
	}
	return "no text on pages " + strings.Join(sliceutil.Map(numbers, strconv.Itoa), ", ")
}
