package document

import (
	"math"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/requests"
)

// pageObject is a drawing operation. Its kind is unknown if PDFium cannot describe it.
type pageObject struct {
	box
	index int
	kind  enums.FPDF_PAGEOBJ
}

// markBullets prefixes "•" to each of spans that follows a small path object, which is how browsers render a bullet.
func (r *pageReader) markBullets(spans []span) error {
	count, err := r.instance.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: r.page})
	if err != nil {
		return err
	}
	// A browser writes one object per glyph. Bisection skips the objects between two glyphs of the same line.
	const maxLineObjects = 150
	var scanBetween func(first, last pageObject)
	scanBetween = func(first, last pageObject) {
		distance := last.index - first.index
		isText := first.kind == enums.FPDF_PAGEOBJ_TEXT && last.kind == enums.FPDF_PAGEOBJ_TEXT
		if distance < 2 || isText && distance < maxLineObjects && first.isOnSameLine(last.box) {
			return
		}
		var middle pageObject
		if middle, err = r.readObject(first.index + distance/2); err != nil {
			return
		}
		if middle.kind == enums.FPDF_PAGEOBJ_PATH {
			markBullet(spans, middle.box)
		}
		if scanBetween(first, middle); err == nil {
			scanBetween(middle, last)
		}
	}
	scanBetween(pageObject{index: -1}, pageObject{index: count.Count})
	return err
}

func (r *pageReader) readObject(index int) (pageObject, error) {
	result := pageObject{index: index}
	object, err := r.instance.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: r.page, Index: index})
	if err != nil {
		return result, err
	}
	kind, kindErr := r.instance.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
	bounds, boundsErr := r.instance.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
	if kindErr == nil && boundsErr == nil {
		result.kind, result.box = kind.Type, r.normalizeBox(bounds.Left, bounds.Top, bounds.Right, bounds.Bottom)
	}
	return result, nil
}

func markBullet(spans []span, path box) {
	size := path.getHeight()
	if math.Abs(path.right-path.left-size) > 1 {
		return
	}
	for i := range spans {
		s := &spans[i]
		if gap := s.left - path.right; size > s.fontSize/6 && size < 0.6*s.fontSize && gap > 0 && gap < 1.5*s.fontSize && s.isOnSameLine(path) {
			s.text, s.left = "• "+s.text, path.left
			return
		}
	}
}
