package web

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"

	"roundtable/bot"
	"roundtable/moderator"
	"roundtable/moderator/command"
	"roundtable/rt"
	"roundtable/rt/reply"
	"roundtable/store"
)

// valuePrefix distinguishes command arguments from other form fields.
const valuePrefix = "arg."

// actionResult tells the page's script how to respond to an input.
type actionResult struct {
	// Reason is set if the input was rejected, in which case the form keeps its text.
	Reason   string `json:"reason,omitempty"`
	CardHTML string `json:"card,omitempty"`
	FormHTML string `json:"form,omitempty"`
	// RedirectURL is the path of a new branch, and DownloadURL the path of a file.
	RedirectURL string `json:"open,omitempty"`
	DownloadURL string `json:"download,omitempty"`
}

func (p *page) newInput() command.Input {
	return command.Input{Actor: p.user, Location: rt.LocalChannel, Mentioned: []rt.Person{p.user}}
}

// handleAction handles a button click, a form submission or a typed line.
func (p *page) handleAction(w http.ResponseWriter, r *http.Request) error {
	if err := r.ParseMultipartForm(maxBodyBytes); err != nil || r.PostFormValue("key") == "" {
		http.Error(w, "That could not be read. A form has a key, and holds at most 50 MB.", http.StatusBadRequest)
		return nil
	}
	in, options, err := p.parseActionForm(r)
	if err != nil {
		return err
	}
	response, err := p.bot.HandleWithOptions(r.Context(), in, options)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(p.buildActionResult(in, response))
}

func (p *page) parseActionForm(r *http.Request) (in command.Input, options bot.StartOptions, err error) {
	form := r.PostForm
	in = p.newInput()
	in.Key, in.Branch = form.Get("key"), rt.BranchID(form.Get("branch"))
	switch {
	case form.Has("tour"):
		in.Command, in.Values = command.Start.Name, []command.ArgValue{{Name: "mode", Text: string(rt.Crosscheck)}, {Name: "topic", Text: p.Tour.Topic}}
		return in, p.Tour.Options, nil
	case form.Has("press"):
		in.Action = form.Get("press")
	case form.Has("command"):
		in.Command = form.Get("command")
	default:
		in.Text = normalizeNewlines(form.Get(valuePrefix + "text"))
		return in, options, nil
	}
	for field, texts := range form {
		if name, ok := strings.CutPrefix(field, valuePrefix); ok {
			for _, text := range texts {
				in.Values = append(in.Values, command.ArgValue{Name: name, Text: normalizeNewlines(text)})
			}
		}
	}
	if form.Has("source") {
		in.SourceMessage, err = p.findCheckpoint(r, in.Branch)
		return in, options, err
	}
	options.Documents, err = readUploads(r)
	// With uploads, the text is a topic about them.
	in.FromStartForm = in.Command == command.Start.Name && len(options.Documents) == 0
	return in, options, err
}

// normalizeNewlines converts the CRLF line endings of a browser form to LF.
func normalizeNewlines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// findCheckpoint returns the reply in branch id from which a fork starts.
func (p *page) findCheckpoint(r *http.Request, id rt.BranchID) (*rt.Checkpoint, error) {
	renderCtx, err := p.bot.LoadRenderContext(r.Context(), id)
	if err != nil {
		return nil, err
	}
	for _, e := range renderCtx.Log.FilterByKind(rt.EntryReply) {
		if strconv.Itoa(e.Seq) == r.PostFormValue("source") {
			return &rt.Checkpoint{Author: e.Author, Text: reply.Truncate(e.Text, rt.MaxTextChars)}, nil
		}
	}
	return nil, store.ErrNotFound
}

func readUploads(r *http.Request) (documents []bot.Document, err error) {
	for _, header := range r.MultipartForm.File["upload"] {
		file, err := header.Open()
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(file)
		file.Close()
		if err != nil {
			return nil, err
		}
		documents = append(documents, bot.Document{Name: header.Filename, Content: content})
	}
	return documents, nil
}

func (p *page) buildActionResult(in command.Input, response moderator.Response) actionResult {
	switch {
	case response.Rejected && in.FromStartForm && len(response.Card.Buttons) == 0:
		return actionResult{Reason: response.Reason}
	case response.Rejected:
		// The input is still in the form, so the card need not repeat it.
		return actionResult{Reason: response.Reason, CardHTML: p.renderTemplate("rejection", response)}
	case response.Form != nil:
		return actionResult{FormHTML: p.renderTemplate("form", response.Form)}
	case response.Card == nil && response.Branch != in.Branch && response.Branch != "":
		return actionResult{RedirectURL: formatBranchPath(response.Branch)}
	case response.Card == nil:
		return actionResult{}
	}
	if parsed, err := command.Parse(in, command.ParseContext{InBranch: true}); err == nil && parsed.Spec == command.Export {
		downloadURL := formatBranchPath(response.Branch) + "/export"
		if parsed.JSON {
			downloadURL += "?json"
		}
		return actionResult{DownloadURL: downloadURL}
	}
	return actionResult{CardHTML: p.renderTemplate("response", response)}
}
