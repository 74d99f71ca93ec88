package toolloop

import (
	"context"
	"encoding/base64"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"roundtable/bot/turns"
	"roundtable/rt"
)

// imageTokens approximates the input tokens of one image after the vendor has scaled it.
const imageTokens = 1600

const (
	materialInstructions = "Long documents are files in the directory " + rt.MaterialDirectory + ", which a search covers only if its path names it."
	noImagesInstructions = "You cannot see the images in this turn. Do not guess what they show."
)

var errCannotReadMaterial = &turns.Failure{Cause: "It cannot read a long document, because its server does not support tools. Turn them on there, or set tools = false."}

// AcceptsImages implements turns.MaterialEngine.
func (e *Engine) AcceptsImages(ctx context.Context) bool {
	if e.config.AcceptsImages != nil {
		return *e.config.AcceptsImages
	}
	return e.getCatalogModel().AcceptsImages || e.traits.IsSelfDescribing && e.describeModel(ctx).AcceptsImages
}

// ReadsLongDocuments implements turns.MaterialEngine.
func (e *Engine) ReadsLongDocuments() bool { return !e.config.DisableTools }

// FormatDataURL returns image as a data URL.
func FormatDataURL(image rt.Image) string {
	return "data:" + image.MediaType + ";base64," + base64.StdEncoding.EncodeToString(image.Content)
}

// switchToOutline replaces the prompt with req.OutlinePrompt of at most maxBytes, and reports whether that was possible.
func (t *turn) switchToOutline(maxBytes int) bool {
	if t.req.OutlinePrompt == nil || t.usesOutline || !t.supportsTools() {
		return false
	}
	shortenQuoted := t.req.ShortenPrompt
	t.req.ShortenPrompt = t.req.OutlinePrompt
	if t.usesOutline = t.shortenPrompt(maxBytes); !t.usesOutline {
		t.req.ShortenPrompt = shortenQuoted
	}
	return t.usesOutline
}

func (t *turn) supportsTools() bool { return !t.model.LacksTools && !t.engine.toolsUnsupported.Load() }

// readsMaterial reports whether the prompt depends on the tools for req.Material.
func (t *turn) readsMaterial() bool { return t.req.NeedsMaterial || t.usesOutline }

// hasFiles reports whether the tools can read files from t.projectRoot or req.Material.
func (t *turn) hasFiles() bool { return t.projectRoot != nil || t.readsMaterial() }

// selectFiles returns the file system in which tool name resolves target. isMaterial is set if that is req.Material.
func (t *turn) selectFiles(name, target string) (files fs.FS, isMaterial bool, err error) {
	if directory, _, _ := strings.Cut(target, "/"); t.projectRoot != nil && (directory != rt.MaterialDirectory || t.req.Material == nil) {
		return t.projectRoot.FS(), false, nil
	}
	if !slices.ContainsFunc(readerTools, func(tool Tool) bool { return tool.Name == name }) {
		return nil, true, errors.New("material is read-only")
	}
	return t.req.Material, true, nil
}
