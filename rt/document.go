package rt

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"roundtable/internal/sliceutil"
	"roundtable/rt/reply"
)

const (
	// MaxFileBytes limits one file before conversion.
	MaxFileBytes = 50_000_000
	// MaxDocumentBytes limits the total text that a branch's prompts quote, including a diff.
	MaxDocumentBytes = 400_000
	// MaxDocuments limits the documents of one branch, excluding omitted ones.
	MaxDocuments = 12

	maxLongDocumentBytes = 4_000_000
	maxImageBytes        = 10_000_000
	maxDocumentNameChars = 120
)

// ProblemTooManyDocuments is the Problem of a document that exceeds MaxDocuments.
var ProblemTooManyDocuments = fmt.Sprintf("over the limit of %d files", MaxDocuments)

// Document is a converted file. If Problem is set, it has no content.
type Document struct {
	DocumentRef
	Text string
	DocumentContent
}

// DocumentRef describes a document in a branch's state.
type DocumentRef struct {
	Name string `json:"name"`
	// Problem is the reason that the document was omitted.
	Problem string `json:"problem,omitempty"`
	// Caveat names a part that was not read, such as scanned pages.
	Caveat  string `json:"caveat,omitempty"`
	IsImage bool   `json:"is_image,omitempty"`
	// IsLong is true if prompts have only the outline, and participants read the text with tools.
	IsLong bool `json:"is_long,omitempty"`
	// IsInstructionFile is true for one of a project's instruction_files.
	IsInstructionFile bool `json:"is_instruction_file,omitempty"`
	// AddedBy, Round and Seq are set for a document that was added after the branch opened: by whom, during or after which
	// round, and the EntryNotice that announced it.
	AddedBy string `json:"added_by,omitempty"`
	Round   int    `json:"round,omitempty"`
	Seq     int    `json:"seq,omitempty"`
}

// DocumentContent is the content of an EntryDocument other than its text.
type DocumentContent struct {
	Outline []OutlineEntry `json:"outline,omitempty"`
	Image   *Image         `json:"image,omitempty"`
}

// OutlineEntry is the start of a page, if Page is non-zero, or else of a section. Line is 1-based.
type OutlineEntry struct {
	Line    int    `json:"line"`
	Page    int    `json:"page,omitempty"`
	Section string `json:"section,omitempty"`
}

// Image is a PNG, JPEG or WebP image within the vendors' size limits.
type Image struct {
	MediaType string `json:"media_type"`
	Content   []byte `json:"content"`
}

// MaterialBytes holds the total size of each kind of document in a branch.
type MaterialBytes struct {
	Quoted int `json:"quoted,omitempty"`
	Long   int `json:"long,omitempty"`
	Image  int `json:"image,omitempty"`
}

// NewOmittedDocument returns the document name, which could not be read because of problem.
func NewOmittedDocument(name, problem string) Document {
	return Document{DocumentRef: DocumentRef{Name: name, Problem: problem}}
}

var (
	nonPathPattern   = regexp.MustCompile(`[^\pL\pN_./-]+`)
	extensionPattern = regexp.MustCompile(`\.[a-zA-Z]\w*$`)
)

// CitationPath returns the relative path by which participants cite and open the document.
func (d DocumentRef) CitationPath() string {
	name := path.Clean("/" + nonPathPattern.ReplaceAllString(d.Name, "_"))[1:]
	if !extensionPattern.MatchString(name) {
		name += ".txt"
	}
	return name
}

// AddDocument adds document to a new branch with participants. It returns the stored reference, whose Problem is set if the
// document was omitted.
func (cfg *BranchConfig) AddDocument(document Document, participants []Participant) DocumentRef {
	if document = cfg.registerDocument(document, participants); document.Problem == "" {
		cfg.InitialEntries = append(cfg.InitialEntries, document.toEntry())
	}
	return document.DocumentRef
}

// AddOmittedDocument records that the document name was omitted because of problem.
func (cfg *BranchConfig) AddOmittedDocument(name, problem string) {
	cfg.registerDocument(NewOmittedDocument(name, problem), nil)
}

func (d Document) toEntry() Entry {
	return Entry{Kind: EntryDocument, Author: d.Name, Text: d.Text, Document: d.DocumentContent}
}

// registerDocument applies the limits to document, and appends its reference to cfg.Documents. It returns document with a
// unique name.
func (cfg *BranchConfig) registerDocument(document Document, participants []Participant) Document {
	document.Name = reply.Truncate(norm.NFC.String(CollapseWhitespace(document.Name)), maxDocumentNameChars)
	included := sliceutil.Filter(cfg.Documents, func(d DocumentRef) bool { return d.Problem == "" })
	switch {
	case document.Problem != "":
	case len(included) >= MaxDocuments:
		document.Problem = ProblemTooManyDocuments
	default:
		document.IsImage = document.Image != nil
		document.IsLong, document.Problem = cfg.MaterialBytes.reserveCapacity(document, participants)
	}
	extension := extensionPattern.FindString(document.Name)
	stem := strings.TrimSuffix(document.Name, extension)
	hasSamePath := func(d DocumentRef) bool { return d.CitationPath() == document.CitationPath() }
	for number := 2; document.Problem == "" && slices.ContainsFunc(included, hasSamePath); number++ {
		document.Name = fmt.Sprintf("%s-%d%s", stem, number, extension)
	}
	// An omitted document that exceeds the capacity of cfg.Documents is still reported in the notice.
	if document.Problem == "" || document.AddedBy == "" || len(cfg.Documents) < 2*MaxDocuments {
		cfg.Documents = append(cfg.Documents, document.DocumentRef)
	}
	return document
}

// reserveCapacity adds the size of document to m, or returns the problem that prevents participants from receiving it.
func (m *MaterialBytes) reserveCapacity(document Document, participants []Participant) (isLong bool, problem string) {
	switch size := len(document.Text); {
	case document.IsImage && !slices.ContainsFunc(participants, func(p Participant) bool { return p.AcceptsImages }):
		return false, "no participant's engine takes images"
	case document.IsImage && m.Image+len(document.Image.Content) > maxImageBytes:
		return false, fmt.Sprintf("over the limit of %d MB for all images", maxImageBytes/1_000_000)
	case document.IsImage:
		m.Image += len(document.Image.Content)
	case IsBlank(document.Text):
		return false, "empty"
	case m.Quoted+size <= MaxDocumentBytes:
		m.Quoted += size
	case !slices.ContainsFunc(participants, func(p Participant) bool { return p.ReadsLongDocuments }):
		return false, fmt.Sprintf("over the limit of %d KB for all material", MaxDocumentBytes/1000)
	case m.Long+size > maxLongDocumentBytes:
		return false, fmt.Sprintf("over the limit of %d MB of text for all long documents", maxLongDocumentBytes/1_000_000)
	default:
		m.Long += size
		return true, ""
	}
	return false, ""
}

// AttachDocuments adds documents from actor, which turns see from the next round. It returns those that were omitted.
func (b *Branch) AttachDocuments(actor Person, documents []Document) (omitted []DocumentRef, err error) {
	if len(documents) == 0 {
		return nil, nil
	}
	if err := b.requireActive(); err != nil {
		return nil, err
	}
	notice := Message{Kind: NoticeDocumentsAttached, Actor: actor.Name}
	participants := sliceutil.Map(b.Participants, func(p ParticipantState) Participant { return p.Participant })
	noticeSeq := b.Counters.EntryCount + 1
	var included []Document
	for _, document := range documents {
		document.AddedBy, document.Round, document.Seq = actor.Name, b.Round.Number, noticeSeq
		if document = b.registerDocument(document, participants); document.Problem == "" {
			included = append(included, document)
		} else {
			omitted = append(omitted, document.DocumentRef)
		}
		notice.Documents = append(notice.Documents, document.DocumentRef)
	}
	b.postRecordNotice(notice)
	for _, document := range included {
		b.appendEntry(document.toEntry())
	}
	b.enqueueEdit(openingSeq)
	return omitted, nil
}

// ListDocuments returns the documents of the branch with config, those that were read first, each group in order of addition.
func (l Log) ListDocuments(config *BranchConfig) (documents []Document) {
	for _, e := range l.FilterByKind(EntryDocument) {
		// A review's diff and plan have no DocumentRef.
		document := Document{DocumentRef{Name: e.Author}, e.Text, e.Document}
		if ref := sliceutil.Find(config.Documents, func(d DocumentRef) bool { return d.Name == e.Author && d.Problem == "" }); ref != nil {
			document.DocumentRef = *ref
		}
		documents = append(documents, document)
	}
	for _, ref := range config.Documents {
		if ref.Problem != "" {
			documents = append(documents, Document{DocumentRef: ref})
		}
	}
	return documents
}

// ListInheritableDocuments returns the documents that a child of parent inherits: all that users attached to parent.
func (l Log) ListInheritableDocuments(parent *Branch) (documents []Document) {
	for _, document := range l.ListDocuments(&parent.BranchConfig) {
		if document.IsInstructionFile || !slices.Contains(parent.Documents, document.DocumentRef) {
			continue
		}
		if document.AddedBy, document.Round, document.Seq = "", 0, 0; document.Text == PurgedPlaceholder {
			document = NewOmittedDocument(document.Name, "removed by the retention setting")
		}
		documents = append(documents, document)
	}
	return documents
}

// CanReceive reports whether the engine of p supports document.
func (p Participant) CanReceive(document DocumentRef) bool {
	return document.Problem != "" || (!document.IsImage || p.AcceptsImages) && (!document.IsLong || p.ReadsLongDocuments)
}
