package bot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"roundtable/bot/relay"
	"roundtable/bot/turns"
	"roundtable/rt"
	"roundtable/rt/reply"
	"roundtable/store"
)

// ProjectSource provides access to a project's files and revisions.
type ProjectSource interface {
	turns.Source
	ResolveRevision(ctx context.Context, ref string) (rt.Revision, error)
	GetDiff(ctx context.Context, ref string) (rt.Diff, error)
	ReadFile(ctx context.Context, commit, path string) ([]byte, error)
	// ReadInstructionFile returns the file at path on the default branch. Unlike ReadFile, it permits agent instructions such as
	// AGENTS.md.
	ReadInstructionFile(ctx context.Context, path string) ([]byte, error)
}

// Project is a ProjectSource with its access policy.
type Project struct {
	Name     string
	Source   ProjectSource
	Channels []string
	// AllowExternalUsers permits access from externally shared channels and from branches with guests.
	AllowExternalUsers bool
	// AllowImplement lets participants edit a working copy.
	AllowImplement bool
	// ShareRecords makes the project's records searchable from all of its Channels.
	ShareRecords bool
	// Instructions is added to the prompts of participants with project access. InstructionFiles lists the paths loaded as material.
	Instructions     string
	InstructionFiles []string
}

// projectRegistry determines which projects a channel may read.
type projectRegistry struct {
	configured []Project
	platforms  map[rt.Platform]PlatformBinding
	// unsharedCheckedAt maps a channel to the time it was last confirmed as not externally shared.
	unsharedCheckedAt sync.Map
}

// sharingCacheTTL avoids one platform API call per turn.
const sharingCacheTTL = time.Minute

// selectProject returns the project for a new roundtable at location. If project is nil, noAccessReason may explain why.
func (p *projectRegistry) selectProject(ctx context.Context, location rt.Location, name string) (project *Project, noAccessReason string, err error) {
	var names []string
	var matches []Project
	for _, project := range p.configured {
		if slices.Contains(project.Channels, location.Channel) {
			names = append(names, project.Name)
			if name == "" || strings.EqualFold(name, project.Name) {
				matches = append(matches, project)
			}
		}
	}
	switch {
	case len(names) == 0 && name == "":
		return nil, "", nil
	case len(names) == 0:
		return nil, "", rt.UserErrorf("This channel can read no project. Add %q to the project's channels in the bot's config.", location.Channel)
	case len(matches) == 0:
		return nil, "", rt.ValidationErrorf("This channel can read no project “%s”. It can read %s.", reply.Truncate(name, 40), rt.JoinWithAnd(names))
	case len(matches) > 1:
		return nil, "", rt.Sentence{Text: "This channel can read " + rt.JoinWithAnd(names) + ". Say which, as in", Command: "start --project " + names[0] + " TOPIC"}
	}
	if isShared, err := p.isExternallyShared(ctx, matches[0], location); err != nil {
		return nil, "", err
	} else if isShared {
		return nil, formatSharedChannelReason(matches[0]), nil
	}
	return &matches[0], "", nil
}

func formatSharedChannelReason(project Project) string {
	return "people outside the workspace can read this channel. To allow that, set outsiders = true for the project " + project.Name + "."
}

func (p *projectRegistry) isExternallyShared(ctx context.Context, project Project, location rt.Location) (bool, error) {
	checkShared := p.platforms[location.Platform].IsExternallyShared
	if checkShared == nil || project.AllowExternalUsers {
		return false, nil
	}
	if checkedAt, ok := p.unsharedCheckedAt.Load(location.ChannelLocation()); ok && time.Since(checkedAt.(time.Time)) < sharingCacheTTL {
		return false, nil
	}
	shared, err := checkShared(ctx, location.ChannelLocation())
	if err != nil {
		return false, convertLookupError(err)
	}
	if !shared {
		p.unsharedCheckedAt.Store(location.ChannelLocation(), time.Now())
	}
	return shared, nil
}

// convertLookupError returns an rt.UserError for err, joined with a retryable turns.Failure if err is transient.
func convertLookupError(err error) error {
	remediation, retryAfter := "Try again in a moment.", time.Duration(0)
	if failure, ok := errors.AsType[*relay.Error](err); ok {
		remediation, retryAfter = cmp.Or(failure.Remediation, remediation), failure.RetryAfter
	}
	userErr := rt.UserErrorf("I could not find out whether outsiders can read this channel. %s", remediation)
	if !relay.IsTransient(err) {
		return userErr
	}
	return errors.Join(userErr, &turns.Failure{Cause: userErr.Error(), Retryable: true, RetryAfter: retryAfter})
}

// getSource rechecks b's project access on every call, because the config and the channel's sharing can change.
// It returns a configured project's source even with an error.
func (p *projectRegistry) getSource(ctx context.Context, b *rt.Branch) (ProjectSource, error) {
	for _, project := range p.configured {
		if project.Name == b.Revision.Project && slices.Contains(project.Channels, b.Location.Channel) {
			isShared, err := p.isExternallyShared(ctx, project, b.Location)
			if isShared {
				err = rt.UserError("It may no longer read the project: " + formatSharedChannelReason(project))
			}
			if !project.AllowExternalUsers && slices.ContainsFunc(b.Participants, rt.ParticipantState.IsGuest) {
				err = rt.UserErrorf("The config no longer lets guests see the project %s. Remove them to go on.", project.Name)
			}
			if b.Kind == rt.KindImplementation && !project.AllowImplement {
				err = rt.UserErrorf("The config no longer allows implementing in the project %s.", project.Name)
			}
			return project.Source, err
		}
	}
	return nil, rt.Sentence{Text: "The config no longer lets this channel read the project " + b.Revision.Project + ". If it was renamed, a moderator can use",
		Command: "reassign " + b.Revision.Project + " NEW"}
}

// listSearchScopes returns the scopes searchable from location: its own, and the other channels of each project with
// ShareRecords set.
func (b *Bot) listSearchScopes(ctx context.Context, location rt.Location, private bool) []store.SearchScope {
	scopes := []store.SearchScope{{Name: rt.SearchScope(location, false)}}
	if private {
		scopes = append(scopes, store.SearchScope{Name: rt.SearchScope(location, true)})
	}
	for _, project := range b.projects.configured {
		if !project.ShareRecords || !slices.Contains(project.Channels, location.Channel) {
			continue
		}
		if isShared, err := b.projects.isExternallyShared(ctx, project, location); isShared || err != nil {
			continue
		}
		for _, channel := range project.Channels {
			if channel != location.Channel {
				scopes = append(scopes, store.SearchScope{Name: channel, Project: project.Name})
			}
		}
	}
	return scopes
}
