package moderator

import (
	"fmt"
	"slices"
	"strings"

	"roundtable/moderator/card"
	"roundtable/moderator/command"
	"roundtable/moderator/render"
	"roundtable/rt"
	"roundtable/rt/reply"
)

func deferItem(inv *Invocation, b *rt.Branch) error {
	return b.OverrideOutcome(inv.Actor, inv.Item, rt.Deferred, inv.Text)
}

// amendItem applies the amendment of the voter whose 1-based index in the item's voters is inv.Number.
func amendItem(inv *Invocation, b *rt.Branch) error {
	item, err := b.FindItem(inv.Item)
	if err != nil {
		return err
	}
	index := slices.IndexFunc(item.Ballots, func(ballot rt.Ballot) bool { return render.GetAmendmentNumber(*item, ballot) == inv.Number })
	return b.ApplyAmendment(inv.Actor, inv.Item, index+1)
}

func joinVoters(inv *Invocation, b *rt.Branch) error {
	err := b.AddVoter(inv.Actor)
	if b.Counters.JoinNoticeSeq != b.Counters.EntryCount { // the notice is an edit of an earlier card, which notifies no user
		inv.Confirmation = rt.Sentence{Text: "You have a ballot on the items that open from now on."}
	}
	return err
}

func decideItem(inv *Invocation, b *rt.Branch) error {
	if inv.Choice.IsOption() {
		return b.DecideOption(inv.Actor, inv.Item, inv.Choice, inv.Text)
	}
	if inv.Choice == reply.Approve {
		return b.OverrideOutcome(inv.Actor, inv.Item, rt.Approved, inv.Text)
	}
	return b.OverrideOutcome(inv.Actor, inv.Item, rt.Rejected, inv.Text)
}

func castBallot(inv *Invocation, b *rt.Branch) error {
	ballot, item, err := b.CastBallot(inv.Actor, inv.Item, inv.Choice, inv.Text)
	if err != nil {
		return err
	}
	inv.Confirmation.Text = fmt.Sprintf("Your ballot on item %d is recorded: %s.", item.Number, render.FormatEnum(ballot.Choice))
	if option := item.GetOption(ballot.Choice); option != "" {
		inv.Confirmation.Text += " That is “" + command.TruncateForError(option) + "”."
	}
	if item.Sealed && inv.AlreadyPosted {
		inv.Confirmation.Text += " The vote is sealed, but everyone can read the message that you typed. Delete it, and use the item's buttons next time."
	}
	if inv.Actor.Is(rt.Operator) {
		inv.Confirmation.Text += " It is advisory, as the operator has no ballot."
	} else if ballot.Advisory {
		inv.Confirmation.Text += " It is advisory, as you are not among this item's voters. For a ballot on later items"
		inv.Confirmation.Command = "join"
	}
	return nil
}

func excludeVoters(inv *Invocation, b *rt.Branch) error {
	for _, voter := range inv.Voters {
		if err := b.ExcludeVoter(inv.Actor, inv.Item, voter, inv.Text); err != nil {
			return err
		}
	}
	// In "exclude 1 ann bob Too slow", bob may be a second voter or the start of the reason.
	firstWord, _ := command.CutWord(inv.Text)
	for _, voter := range b.Items[inv.Item-1].MissingVoters() {
		if strings.EqualFold(voter.Name, strings.TrimPrefix(firstWord, "@")) {
			return rt.ValidationError{UserError: rt.Sentence{Text: "The reason starts with " + voter.Name + ", who has not voted either. Reword it, or join the names with commas",
				Command: fmt.Sprintf("exclude %d %s,%s REASON", inv.Item, strings.Join(rt.VoterNames(inv.Voters), ","), voter.Name)}}
		}
	}
	return nil
}

// getVoteRules returns the VoteRules in inv. If inv has no deadline argument, VotePeriod is the default for b's channel.
func (inv *Invocation) getVoteRules(b *rt.Branch) rt.VoteRules {
	rules := inv.VoteRules
	if !inv.HasDeadline {
		rules.VotePeriod = inv.Settings.VotePeriodByChannel[b.Location.Channel]
	}
	return rules
}

func (inv *Invocation) buildItemRequest(b *rt.Branch) rt.ItemRequest {
	return rt.ItemRequest{Text: inv.Text, Optional: inv.Optional, ExtraVoters: inv.People, VoteRules: inv.getVoteRules(b)}
}

// BuildForm returns the form for the missing arguments of the click that sent action.
func (inv *Invocation) BuildForm(b *rt.Branch, action string) (*card.Form, error) {
	cmd := inv.Parsed
	cmd.VoteRules = inv.getVoteRules(b)
	return render.Form(cmd, b, action)
}

func openChoice(inv *Invocation, b *rt.Branch) (err error) {
	request := inv.buildItemRequest(b)
	if request.Options, err = resolveOptions(inv.Text, b); err != nil {
		return err
	}
	return b.ProposeItem(inv.Actor, request)
}

// resolveOptions splits text into options, and replaces each that is only a proposal's label with the text of that proposal.
func resolveOptions(text string, b *rt.Branch) ([]string, error) {
	options, err := command.SplitOptions(text)
	for i, option := range options {
		if refs := command.ParseReferences(option); command.IsReferenceList(option) && len(refs) == 1 && refs[0].ID != 0 && !refs[0].IsClaim {
			proposal, err := b.FindProposal(refs[0].ID)
			if err != nil {
				return nil, err
			}
			options[i] = proposal.Text
		}
	}
	return options, err
}

func reviseItem(inv *Invocation, b *rt.Branch) error {
	if item, err := b.FindItem(inv.Item); err != nil || !item.HasOptions() {
		return b.ReviseItem(inv.Actor, inv.Item, inv.Text)
	}
	options, err := resolveOptions(inv.Text, b)
	if err != nil {
		return err
	}
	return b.ReviseOptions(inv.Actor, inv.Item, options)
}

func proposeItem(inv *Invocation, b *rt.Branch) error {
	request := inv.buildItemRequest(b)
	if !command.IsReferenceList(inv.Text) {
		return b.ProposeItem(inv.Actor, request)
	}
	for _, ref := range command.ParseReferences(inv.Text) {
		var err error
		if ref.IsClaim {
			err = proposeClaim(inv, b, ref.ID, request)
		} else {
			err = b.CreateItemsFromProposals(inv.Actor, ref.ID, request)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func proposeClaim(inv *Invocation, b *rt.Branch, id int, request rt.ItemRequest) error {
	claim, err := inv.Log.FindClaim(id)
	if err != nil {
		return err
	}
	// The item is optional, so that deciding one claim does not pause the branch.
	request.Text, request.Optional = claim.Text, true
	return b.ProposeItem(inv.Actor, request)
}

// OfferBallot returns a card that offers to cast a comment as a ballot, or nil if the invocation is not such a comment.
// The caller must store pending, which holds the ballot's reason, under id.
func (inv *Invocation) OfferBallot(b *rt.Branch, in command.Input, id string) (offer *card.Card, pending command.Input) {
	if inv.Spec != command.Comment || inv.Actor.Is(rt.Operator) {
		return nil, command.Input{}
	}
	ballot := command.ParseInformalBallot(inv.Text)
	return render.BallotOffer(b, ballot, id), command.Input{Actor: in.Actor, Location: in.Location, Branch: in.Branch, Values: []command.ArgValue{{Name: "reason", Text: ballot.Text}}}
}
