// Package web is the operator's web page. It has the same commands and cards as chat, rendered on the server and updated through
// server-sent events.
package web

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"mime"
	"net/http"
	"strconv"

	"roundtable/bot"
	"roundtable/moderator/card"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/store"
)

//go:embed templates static
var embeddedFiles embed.FS

// Config holds the page's dependencies and settings.
type Config struct {
	// OperatorToken authenticates a browser session.
	OperatorToken string
	// UserName identifies the page's user in cards and prompts.
	UserName string
	// DefaultParticipants is empty if no engine is available.
	DefaultParticipants []string
	Tour                Tour
	// Progress receives the progress events of this process's turns.
	Progress *ProgressTracker
	Log      *slog.Logger
}

// Tour is a scripted roundtable for users without an engine.
type Tour struct {
	Topic   string
	Options bot.StartOptions
}

type page struct {
	Config
	bot       *bot.Bot
	user      rt.Person
	templates *template.Template
	// shutdown closes the event streams, which would otherwise delay server shutdown.
	shutdown <-chan struct{}
}

// New returns the page's handler. Its event streams close when ctx is done.
func New(ctx context.Context, b *bot.Bot, c Config) http.Handler {
	p := &page{
		Config: c, bot: b, user: rt.Person{Platform: rt.Local, ID: "you", Name: c.UserName}, shutdown: ctx.Done(),
		templates: template.Must(template.New("").Funcs(templateFuncs).ParseFS(embeddedFiles, "templates/*.html")),
	}
	mux := http.NewServeMux()
	mux.Handle("GET /static/{file}", http.FileServerFS(embeddedFiles))
	mux.HandleFunc("POST /sign-in", func(w http.ResponseWriter, r *http.Request) {
		p.signIn(w, r, r.PostFormValue("token"), r.PostFormValue("to"))
	})
	for pattern, serve := range map[string]func(http.ResponseWriter, *http.Request) error{
		"GET /{$}":                 p.handleHome,
		"GET /b/{id}":              p.handleBranch,
		"GET /b/{id}/export":       p.handleExport,
		"GET /b/{id}/file/{entry}": p.handleFile,
		"GET /events":              p.handleEvents,
		"POST /act":                p.handleAction,
	} {
		mux.Handle(pattern, p.requireSession(p.withErrorPage(serve)))
	}
	return requireLocalOrigin(mux)
}

// withErrorPage responds with an error page if serve returns an error.
func (p *page) withErrorPage(serve func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch err := serve(w, r); {
		case err == nil || r.Context().Err() != nil:
		case errors.Is(err, store.ErrNotFound):
			p.writeTemplate(w, http.StatusNotFound, "problem", "That is not in this bot's database.")
		default:
			p.Log.Error("serving the page", "path", r.URL.Path, "error", err)
			p.writeTemplate(w, http.StatusInternalServerError, "problem", "That did not work. The bot's log says why.")
		}
	}
}

// renderTemplate panics on error: templates are embedded and write to memory, so a failure is a bug.
func (p *page) renderTemplate(name string, data any) string {
	var out bytes.Buffer
	if err := p.templates.ExecuteTemplate(&out, name, data); err != nil {
		panic(err)
	}
	return out.String()
}

func (p *page) writeTemplate(w http.ResponseWriter, status int, name string, data any) {
	html := p.renderTemplate(name, data)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write([]byte(html)) // fails only if the client disconnected
}

func (p *page) handleExport(w http.ResponseWriter, r *http.Request) error {
	renderCtx, err := p.bot.LoadRenderContext(r.Context(), rt.BranchID(r.PathValue("id")))
	if err == nil {
		writeDownload(w, render.ExportFile(renderCtx.Branch, renderCtx.Log, r.URL.Query().Has("json")))
	}
	return err
}

// handleFile downloads the file attached to an entry's card.
func (p *page) handleFile(w http.ResponseWriter, r *http.Request) error {
	renderCtx, err := p.bot.LoadRenderContext(r.Context(), rt.BranchID(r.PathValue("id")))
	if err != nil {
		return err
	}
	for _, post := range renderCtx.Log.ListPosts(renderCtx.Branch) {
		if strconv.Itoa(post.Entry) != r.PathValue("entry") {
			continue
		}
		if file := render.Post(post, renderCtx).File; file != nil {
			writeDownload(w, *file)
			return nil
		}
	}
	return store.ErrNotFound
}

func writeDownload(w http.ResponseWriter, file card.File) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
	_, _ = w.Write([]byte(file.Content)) // fails only if the client disconnected
}

func formatBranchPath(id rt.BranchID) string { return "/b/" + string(id) }
