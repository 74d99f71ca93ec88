package web

import (
	"context"
	"html/template"
	"net/http"
	"slices"
	"strings"

	"roundtable/adapters/markdown"
	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
)

const maxSidebarBranches = 200

var templateFuncs = template.FuncMap{
	"renderMarkdown": renderMarkdown, "renderReply": renderReply, "formatPath": formatBranchPath,
	"formatStatus": render.FormatBranchStatus, "listCommands": command.ListSpecs, "formatInt": render.FormatInt, "formatCost": render.FormatCost,
	"formatInitial":   func(name string) string { return strings.ToUpper(string([]rune(name + " ")[0])) },
	"listMenuButtons": func(buttons []card.Button) []card.Button { _, menu := card.PartitionButtons(buttons); return menu },
	"formatStyle": func(s card.ButtonStyle) string {
		return map[card.ButtonStyle]string{card.StylePrimary: "primary", card.StyleDanger: "danger"}[s]
	},
	// Strip the session ID from a terminal's platform name.
	"formatPlatform": func(p rt.Platform) string { name, _, _ := strings.Cut(string(p), ":"); return name },
}

// pageView is the template data of a page: the start form, a branch, or a branch beside its parent.
type pageView struct {
	Sidebar []sidebarSection
	Start   *startForm
	Panes   []*pane
}

// CurrentPane returns the pane of the branch in the URL, or nil.
func (v pageView) CurrentPane() *pane {
	if len(v.Panes) == 0 {
		return nil
	}
	return v.Panes[len(v.Panes)-1]
}

func (p *page) handleHome(w http.ResponseWriter, r *http.Request) error {
	form, err := p.buildStartForm(r.Context())
	if err != nil {
		return err
	}
	return p.writePage(w, r, pageView{Start: form})
}

func (p *page) handleBranch(w http.ResponseWriter, r *http.Request) error {
	panes, err := p.loadPanes(r.Context(), rt.BranchID(r.PathValue("id")))
	if err != nil {
		return err
	}
	return p.writePage(w, r, pageView{Panes: panes})
}

func (p *page) writePage(w http.ResponseWriter, r *http.Request, view pageView) (err error) {
	if view.Sidebar, err = p.loadSidebar(r.Context(), rt.BranchID(r.PathValue("id"))); err == nil {
		p.writeTemplate(w, http.StatusOK, "screen", view)
	}
	return err
}

type sidebarSection struct {
	Name  string
	Links []sidebarLink
}

type sidebarLink struct {
	*rt.Branch
	IsCurrent bool
	Children  []sidebarLink
}

func (p *page) loadSidebar(ctx context.Context, current rt.BranchID) (sections []sidebarSection, err error) {
	renderCtxs, err := p.bot.ListLatestBranches(ctx, maxSidebarBranches)
	if err != nil {
		return nil, err
	}
	for _, s := range render.BuildBranchTrees(renderCtxs) {
		sections = append(sections, sidebarSection{s.Name, buildSidebarLinks(s.Roots, current)})
	}
	return sections, nil
}

func buildSidebarLinks(nodes []*render.Node, current rt.BranchID) (links []sidebarLink) {
	for _, node := range nodes {
		links = append(links, sidebarLink{node.Branch, node.Branch.ID == current, buildSidebarLinks(node.Children, current)})
	}
	return links
}

// pane is the template data of one displayed branch.
type pane struct {
	render.Context
	// IsDrawer is set on a branch that is shown beside its parent.
	IsDrawer bool
	// Speakers lists the current participants, then former participants that replied.
	Speakers []string
	page     *page
}

// loadPanes returns the pane of branch id, preceded by its parent's if it has one.
func (p *page) loadPanes(ctx context.Context, id rt.BranchID) ([]*pane, error) {
	current, err := p.loadPane(ctx, id, false)
	if err != nil || current.Branch.Parent == "" {
		return []*pane{current}, err
	}
	current.IsDrawer = true
	parent, err := p.loadPane(ctx, current.Branch.Parent, false)
	return []*pane{parent, current}, err
}

func (p *page) loadPane(ctx context.Context, id rt.BranchID, isDrawer bool) (*pane, error) {
	renderCtx, err := p.bot.LoadRenderContext(ctx, id)
	if err != nil {
		return nil, err
	}
	// Plain text in the command box is a comment, so cards need no comment button.
	renderCtx.Capabilities.ReceivesThreadReplies = true
	renderCtx.ShowsCurrentState = true
	view := &pane{Context: renderCtx, IsDrawer: isDrawer, Speakers: renderCtx.Branch.ParticipantNames(), page: p}
	for _, e := range renderCtx.Log {
		if e.Reply != nil && !slices.Contains(view.Speakers, e.Author) {
			view.Speakers = append(view.Speakers, e.Author)
		}
	}
	if b := renderCtx.Branch; !b.RunState.AcceptsTurns() && b.Counters.LastRecordSeq > 0 {
		view.RecordURL = formatBranchPath(id) + "#" + view.formatCardID(rt.Post{Entry: b.Counters.LastRecordSeq, Card: rt.MainCard})
	}
	return view, nil
}

// speaker is a participant with its color index in one pane.
type speaker struct {
	Name       string
	ColorIndex int
}

// Speaker returns name with its color index. The style sheet has rt.MaxParticipants colors.
func (p *pane) Speaker(name string) speaker {
	return speaker{name, max(0, slices.Index(p.Speakers, name)) % rt.MaxParticipants}
}

// FormatHeadline returns the summary's answers as one line of plain text, which the page's header truncates. It is empty before
// the first answer.
func (p *pane) FormatHeadline() string {
	return rt.CollapseWhitespace(markdown.RenderPlain(string(render.AnswersText(p.Branch, p.Log))))
}
