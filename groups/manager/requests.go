package manager

import (
	"time"

	"kairan/board"
	"kairan/board/trip"
	"kairan/groups"
	"kairan/groups/wire"
)

// Ask implements [groups.Machine].
func (m *Manager) Ask(now time.Time, question groups.Question) {
	var (
		response *wire.Response
		err      error
	)
	question.From = m.recognise(question.From)
	switch request, removed := question.Request, m.docket.CheckCaller(question.From); {
	case removed != nil:
		err = removed
	case request.GetJoin() != nil:
		response, err = m.join(now, question.From.Peer, request.GetJoin())
	case !question.From.Admitted():
		err = groups.ErrStranger
	case len(m.petitions)+len(m.moderators) >= maxPetitions && (request.GetTransact() != nil || request.GetReshape() != nil || request.GetAct() != nil):
		err = board.Errorf(board.ErrBusy, "the manager has too many clients waiting")
	case request.GetTransact() != nil:
		err = m.transact(now, question)
	case request.GetReshape() != nil:
		err = m.reshape(now, question)
	case request.GetSet() != nil:
		err = m.set(now, question)
	case request.GetAct() != nil:
		err = m.moderate(now, question)
	default:
		response, err = m.handle(now, question.From, request)
	}
	if response != nil || err != nil { // else the asker has been set to wait
		m.reply(question.Ticket, response, err)
	}
}

func (m *Manager) handle(now time.Time, from board.Caller, request *wire.Request) (*wire.Response, error) {
	switch kind := request.GetKind().(type) {
	case *wire.Request_Survey:
		return m.survey(kind.Survey), nil
	case *wire.Request_Appoint:
		return m.changeManagers(kind.Appoint)
	case *wire.Request_Locate:
		return m.locate(kind.Locate)
	case *wire.Request_List:
		listing := m.catalogs[board.GroupID(kind.List.GetGroup())].List(kind.List, &m.docket)
		return &wire.Response{Kind: &wire.Response_Listing{Listing: listing}}, nil
	case *wire.Request_Docket:
		return &wire.Response{Kind: &wire.Response_Docket{Docket: m.docket.Page(kind.Docket.GetHas())}}, nil
	case *wire.Request_Identify:
		return m.identify(from, kind.Identify.GetName())
	case *wire.Request_AskPermit:
		return m.permit(from, kind.AskPermit)
	case *wire.Request_ListInvites:
		return m.listInvites(now, from, kind.ListInvites)
	case *wire.Request_AddInvite:
		return &wire.Response{}, m.addInvite(now, from, kind.AddInvite)
	case *wire.Request_AddDevice:
		return m.addDevice(from)
	case *wire.Request_ClaimTrip:
		return m.claimTrip(from, trip.Code(kind.ClaimTrip))
	case *wire.Request_AddBoard:
		return &wire.Response{}, m.addBoard(from, board.DecodeBoard(kind.AddBoard))
	case *wire.Request_Accuse:
		return &wire.Response{}, m.accuse(from, kind.Accuse)
	case *wire.Request_Verdict:
		return &wire.Response{}, m.condemn(from, kind.Verdict)
	case *wire.Request_Recover:
		return &wire.Response{}, m.recover(from, kind.Recover)
	default:
		return nil, groups.ErrUnknownRequest
	}
}
