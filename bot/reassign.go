package bot

import (
	"context"

	"roundtable/rt"
)

// resolveNewProject returns the settings of the project called name, provided that it can replace b's project.
func (r *request) resolveNewProject(ctx context.Context, b *rt.Branch, name string) (*rt.ProjectSettings, error) {
	project, noAccessReason, err := r.projects.selectProject(ctx, b.Location, name)
	if err != nil {
		return nil, err
	} else if project == nil {
		return nil, rt.UserError("It may not read that project: " + noAccessReason)
	}
	// A project is treated as a rename of b's project only if it contains b's commit.
	if _, err := project.Source.ResolveRevision(ctx, b.Revision.Commit); err != nil {
		return nil, err
	}
	// A child's summary is sent to its parent, where guests can read it.
	if b.Parent != "" && !project.AllowExternalUsers {
		parent, err := r.db.GetBranch(ctx, b.Parent)
		if err != nil {
			return nil, err
		}
		if parent.MergeStatus == rt.Active && (parent.Revision == nil || parent.AllowExternalUsers) {
			return nil, rt.UserErrorf("Guests may take part in the parent branch, and may not see the project %s. "+
				"Reassign the parent first, or set outsiders = true for the project.", project.Name)
		}
	}
	return &rt.ProjectSettings{Name: project.Name, AllowExternalUsers: project.AllowExternalUsers, Implement: project.AllowImplement}, nil
}
