package bot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"roundtable/internal/sliceutil"
	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/store"
)

// Document is the name and raw content of a file.
type Document struct {
	Name    string
	Content []byte
	// IsSource is true for a project file, whose HTML is passed as source code instead of being converted.
	IsSource bool
}

// DocumentConverter converts files to text or images.
type DocumentConverter interface {
	// ConvertDocument returns a document with Problem set if file is rejected. The error is ctx.Err() or an internal error.
	ConvertDocument(ctx context.Context, file Document) (rt.Document, error)
}

const (
	sourceThreadName = "the source thread"
	problemLink      = "the bot fetches no links; attach the document as a file, or leave out the link"
)

// loadDocuments adds the command's documents, then inheritedDocuments, to bb.config. A path argument or upload must be readable.
// An unreadable attachment, thread or link requires input.AllowMissingDocuments.
func (bb *branchBuilder) loadDocuments(ctx context.Context) error {
	files := bb.options.Documents
	if len(bb.invocation.Files) > 0 {
		if err := bb.requireProject(); err != nil {
			return err
		}
		projectFiles, err := readProjectFiles(ctx, bb.project.Source, bb.config.Revision.Commit, bb.invocation.Files)
		if err != nil {
			return err
		}
		files = slices.Concat(files, projectFiles)
	}
	for _, file := range files {
		if ref := bb.config.AddDocument(bb.convertDocument(ctx, file), bb.participants); ref.Problem != "" {
			return cmp.Or[error](ctx.Err(), rt.UserErrorf("The file %s cannot be given to the participants: %s.", file.Name, ref.Problem))
		}
	}
	documents, err := bb.fetchDocuments(ctx, bb.invocation.IncludeThread)
	if err != nil {
		return err
	}
	var omitted []rt.DocumentRef
	for _, document := range documents {
		if ref := bb.config.AddDocument(document, bb.participants); ref.Problem != "" {
			omitted = append(omitted, ref)
		}
	}
	// If hasFile is true, the file is assumed to be a copy of the linked document, so the link requires no confirmation.
	hasFile := slices.ContainsFunc(bb.config.Documents, func(d rt.DocumentRef) bool { return d.Problem == "" && d.Name != sourceThreadName })
	for _, link := range bb.listDocumentLinks() {
		if ref := bb.config.AddDocument(rt.NewOmittedDocument(link, problemLink), nil); !hasFile {
			omitted = append(omitted, ref)
		}
	}
	if len(omitted) > 0 && !bb.input.AllowMissingDocuments {
		// Confirmation is impossible with AppendOnly (no buttons) or Unattended (no user).
		canContinue := !bb.options.Unattended && !bb.platforms[bb.input.Actor.Platform].Capabilities.AppendOnly
		return moderator.NewMissingDocumentsError(omitted, bb.currentBranchID, canContinue)
	}
	for _, document := range bb.inheritedDocuments {
		// A document in bb.config.Documents overrides an inherited document with the same Name.
		if !slices.ContainsFunc(bb.config.Documents, func(d rt.DocumentRef) bool { return d.Name == document.Name }) {
			bb.config.AddDocument(document, bb.participants)
		}
	}
	return nil
}

// listDocumentLinks returns the document links in the branch's topic and source message.
func (bb *branchBuilder) listDocumentLinks() []string {
	text := bb.invocation.Text
	if message := bb.input.SourceMessage; message != nil {
		text += "\n" + message.Text
	}
	links := findDocumentLinks(text)
	return links[:min(len(links), rt.MaxDocuments)]
}

// loadAttachments loads the files of a command in the existing branch b.
func (r *request) loadAttachments(ctx context.Context, invocation *moderator.Invocation, b *rt.Branch) error {
	if len(r.input.Files)+len(invocation.Files) == 0 {
		return nil
	}
	if b.MergeStatus != rt.Active {
		return rt.ErrFinal
	}
	// A comment starts no turn and a thread reply has no response, so their unreadable files are reported in a notice entry.
	invocation.AllowMissingDocuments = r.input.AllowMissingDocuments || r.input.ThreadReply != "" || invocation.Spec == command.Comment
	if len(invocation.Files) > 0 {
		if b.Revision == nil {
			return rt.UserErrorf("This %s reads no project, so --file has no file to name. Attach the file itself.", b.Kind)
		}
		source, err := r.projects.getSource(ctx, b)
		if err != nil {
			return err
		}
		files, err := readProjectFiles(ctx, source, b.Revision.Commit, invocation.Files)
		if err != nil {
			return err
		}
		invocation.Documents = sliceutil.Map(files, func(file Document) rt.Document { return r.convertDocument(ctx, file) })
	}
	attachments, err := r.fetchDocuments(ctx, false)
	invocation.Documents = append(invocation.Documents, attachments...)
	return err
}

func readProjectFiles(ctx context.Context, source ProjectSource, commit string, paths []string) (files []Document, err error) {
	for _, path := range paths {
		content, err := source.ReadFile(ctx, commit, path)
		if err != nil {
			return nil, err
		}
		files = append(files, Document{Name: path, Content: content, IsSource: true})
	}
	return files, nil
}

// fetchDocuments downloads and converts the input's attachments and, if includeThread is true, its thread with that thread's files.
func (r *request) fetchDocuments(ctx context.Context, includeThread bool) (documents []rt.Document, err error) {
	reader, attachments := r.platforms[r.input.Location.Platform].Reader, slices.Clone(r.input.Files)
	if len(attachments) == 0 && !includeThread {
		return nil, nil
	}
	// The transaction would also reject a redelivered input, but only after the conversion.
	if isDuplicate, err := r.db.HasEvent(ctx, r.eventKey); isDuplicate || err != nil {
		return nil, cmp.Or(err, store.ErrDuplicateEvent)
	}
	if includeThread {
		if reader == nil || r.input.Location.Thread == "" {
			return nil, rt.UserError("--thread reads the thread that you are in. Give the command inside that thread.")
		}
		thread, files := r.readThread(ctx, reader)
		documents = append(documents, thread)
		for _, file := range files {
			if !slices.ContainsFunc(r.input.Files, func(f command.Attachment) bool { return f.Name == file.Name && f.SizeBytes == file.SizeBytes }) {
				attachments = append(attachments, file)
			}
		}
	}
	for i, attachment := range attachments {
		if i < rt.MaxDocuments {
			documents = append(documents, r.fetchAttachment(ctx, reader, attachment))
		} else {
			documents = append(documents, rt.NewOmittedDocument(r.redact(attachment.Name), rt.ProblemTooManyDocuments))
		}
	}
	return documents, ctx.Err()
}

func (r *request) fetchAttachment(ctx context.Context, reader ContentReader, attachment command.Attachment) rt.Document {
	if attachment.SizeBytes > rt.MaxFileBytes {
		return rt.NewOmittedDocument(r.redact(attachment.Name), fmt.Sprintf("over the limit of %d MB for a file", rt.MaxFileBytes/1_000_000))
	}
	content, err := reader.FetchAttachment(ctx, attachment)
	if err != nil {
		return rt.NewOmittedDocument(r.redact(attachment.Name), r.redact(err.Error()))
	}
	return r.convertDocument(ctx, Document{Name: attachment.Name, Content: content})
}

// readThread returns the input's thread as a document, and the files of its messages.
func (r *request) readThread(ctx context.Context, reader ContentReader) (thread rt.Document, files []command.Attachment) {
	messages, err := reader.ReadThread(ctx, r.input.Location)
	if err != nil {
		return rt.NewOmittedDocument(sourceThreadName, r.redact(err.Error())), nil
	}
	var text strings.Builder
	for _, m := range messages {
		for _, file := range m.Files {
			m.Text += "\n[file: " + file.Name + "]"
		}
		fmt.Fprintf(&text, "[%s] %s: %s\n", m.SentAt.UTC().Format("2006-01-02 15:04:05 UTC"), m.Author, strings.ReplaceAll(strings.TrimSpace(m.Text), "\n", "\n  "))
		files = append(files, m.Files...)
	}
	return rt.Document{DocumentRef: rt.DocumentRef{Name: sourceThreadName}, Text: r.redact(text.String())}, files
}

// convertDocument converts and redacts file. Redaction keeps the line count, so the outline stays valid.
func (r *request) convertDocument(ctx context.Context, file Document) rt.Document {
	document, err := r.converter.ConvertDocument(ctx, file)
	if err != nil {
		r.log.Error("converting a document", "error", err)
		document = rt.NewOmittedDocument(file.Name, "the bot could not convert it; its log has the details")
	}
	document.Name, document.Text = r.redact(document.Name), r.redact(document.Text)
	for i, entry := range document.Outline {
		document.Outline[i].Section = r.redact(entry.Section)
	}
	return document
}
