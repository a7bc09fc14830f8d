package recorder

// A call describes MPI functions that the recorder wraps.
//
// params names the parameters in order; "_" is one that the recorder does not look at.
// The C statements and expressions use those names, with the types in paramTypes, and the
// thread t. In them, $send and $recv stand for the blocks that the send and recv parameters describe.
type call struct {
	names     string // without MPI_, or with MPIX_ for a library's extension
	params    string
	forms     form
	sends     string // counts the bytes of a call that succeeded
	before    string // runs before the call, even if that is not counted
	after     string // runs after a call that succeeded, even if that is not counted
	needs     string // a struct need, for the call or for the newrequest that it makes; "" for anyone
	completes string // how many requests it waits for, which then say what it needs
	found     string // for a poll: whether it found what it polled for
	reads     string // for a call that may read a flag in a window: the place, or 0. It is a poll if the access before it read the same.
}

// A form is a variant that follows from a call by the standard's rules. Each call and each of
// its forms also has a large-count form, NAME_c. Those that a library lacks are withdrawn as it is loaded.
type form int

const (
	nonblocking form = 1 << iota // Iname, with a request as one more parameter
	persistent                   // Name_init, with a request as one more parameter
	withInfo                     // the persistent form takes an info before its request

	pointToPoint = nonblocking | persistent
	collective   = nonblocking | persistent | withInfo
)

// paramTypes gives the type in mpi.h of each named parameter, and its type in a large-count form if that differs.
// In C, a pointer to handles is a struct handles: see c/abi.h.
var paramTypes = map[string]struct{ plain, large string }{
	"sendbuf":    {plain: "const void *"},
	"sendcount":  {"int", "MPI_Count"},
	"recvcount":  {"int", "MPI_Count"},
	"sendcounts": {"const int *", "const MPI_Count *"},
	"recvcounts": {"const int *", "const MPI_Count *"},
	"sendtype":   {plain: "MPI_Datatype"},
	"recvtype":   {plain: "MPI_Datatype"},
	"sendtypes":  {plain: "const MPI_Datatype *"},
	"recvtypes":  {plain: "const MPI_Datatype *"},
	"partcount":  {plain: "MPI_Count"},
	"n":          {plain: "int"},
	"dest":       {plain: "int"},
	"source":     {plain: "int"},
	"tag":        {plain: "int"},
	"text":       {plain: "word"},
	"root":       {plain: "int"},
	"variable":   {plain: "const void *"},
	"disp":       {plain: "MPI_Aint"},
	"op":         {plain: "MPI_Op"},
	"comm":       {plain: "MPI_Comm"},
	"request":    {plain: "MPI_Request *"},
	"newrequest": {plain: "MPI_Request *"},
	"flag":       {plain: "int *"},
	"session":    {plain: "MPI_Session *"},
}

const (
	sentToDest   = "sent_to(t, sendcount, sendtype, dest, comm)"
	sentToWindow = "sent_to_window(t, sendcount, sendtype, dest)"
	sentWithOp   = "sent_with_op(t, sendcount, sendtype, dest, op)"
	sentToEach   = "sent_to_each(t, sendbuf, $send, $recv, comm)"
	sentToAll    = "sent_gathered(t, sendbuf, $send, $recv, 0, comm)"
	sentToRoot   = "sent_gathered(t, sendbuf, $send, $recv, root, comm)"
	accesses     = "access_window(t, 0)"
	readsFlag    = "flag_place(variable, recvcount, dest, disp)"
	readsWithOp  = "op == MPI_NO_OP ? " + readsFlag + " : 0"

	local      = "NEED(IN_LOCAL_CALL)"
	anyone     = "NEED(ON_ANYONE)"
	anotherJob = "NEED(ON_ANOTHER_JOB)"
	ownFile    = "NEED(IN_OWN_FILE)"
	sharedFile = "NEED(IN_SHARED_FILE)"
	onDest     = "on_peers(t, comm, dest, MPI_PROC_NULL)"
	onMessage  = "on_message(t, comm, source, tag)" // only for a call that makes no request
	onSource   = "on_peers(t, comm, MPI_PROC_NULL, source)"
	onBoth     = "on_peers(t, comm, dest, source)"
	members    = "on_members(t, comm, ON_MEMBERS)"
	allMembers = "on_members(t, comm, ON_ALL_MEMBERS)" // none can end the call before the last has entered it
)

// calls is the one table of what the recorder wraps: every function that moves data or may wait for another process.
var calls = []call{
	// The start, the end and phases.
	{names: "Init", params: "_ _", before: "init_begins()", after: "world_started()"},
	{names: "Init_thread", params: "_ _ _ _", before: "init_begins()", after: "world_started()"},
	{names: "Session_init", params: "_ _ session", after: "session_started(handle_at(session, 0))"},
	{names: "Finalize", before: "end_last_loops(t), world_ends()", after: "finalize_ended()"},
	{names: "Session_finalize", params: "_", before: "session_ends()"},
	{names: "Abort", params: "_ _", needs: local, before: "aborting()"},
	{names: "Pcontrol", params: "n text _ _ _ _", needs: local, sends: "mark_phase(n, text)"}, // other tools take more arguments

	// Point to point.
	{names: "Send Bsend Rsend Ssend", params: "_ sendcount sendtype dest _ comm", forms: pointToPoint, needs: onDest, sends: sentToDest},
	{names: "Sendrecv", params: "_ sendcount sendtype dest _ _ _ _ source _ comm _", needs: onBoth, sends: sentToDest},
	{names: "Isendrecv", params: "_ sendcount sendtype dest _ _ _ _ source _ comm newrequest", needs: onBoth, sends: sentToDest},
	{names: "Sendrecv_replace", params: "_ sendcount sendtype dest _ source _ comm _", needs: onBoth, sends: sentToDest},
	{names: "Isendrecv_replace", params: "_ sendcount sendtype dest _ source _ comm newrequest", needs: onBoth, sends: sentToDest},
	{names: "Recv", params: "_ _ _ source tag comm _", needs: onMessage},
	{names: "Irecv Recv_init", params: "_ _ _ source _ comm newrequest", needs: onSource},
	{names: "Mrecv", params: "_ _ _ _ _", needs: "NEED(ON_PARTNERS)"},
	{names: "Imrecv", params: "_ _ _ _ newrequest", needs: "NEED(ON_PARTNERS)"},
	{names: "Probe", params: "source tag comm _", needs: onMessage},
	{names: "Mprobe", params: "source tag comm _ _", needs: onMessage},
	{names: "Iprobe", params: "source tag comm flag _", needs: onMessage, found: "*flag"},
	{names: "Improbe", params: "source tag comm flag _ _", needs: onMessage, found: "*flag"},
	{names: "Buffer_flush"},
	{names: "Comm_flush_buffer Session_flush_buffer", params: "_"},
	{names: "Buffer_iflush", params: "newrequest"},
	{names: "Buffer_detach", params: "_ _"},
	{names: "Comm_iflush_buffer Session_iflush_buffer", params: "_ newrequest"},
	{names: "Comm_detach_buffer Session_detach_buffer", params: "_ _ _"},

	// Partitioned.
	{names: "Psend_init", params: "_ n partcount sendtype dest _ comm _ newrequest", needs: onDest, sends: "sent_to(t, n * partcount, sendtype, dest, comm)"},
	{names: "Precv_init", params: "_ _ _ _ source _ comm _ newrequest", needs: onSource},
	{names: "Pready", params: "_ _", needs: local},
	{names: "Pready_list Pready_range", params: "_ _ _", needs: local},
	{names: "Parrived", params: "_ _ flag", found: "*flag"},

	// Requests.
	{names: "Start", params: "request", needs: local, before: "remember_requests(t, 1, request)", sends: "start_requests(t, 1, request)"},
	{names: "Startall", params: "n request", needs: local, before: "remember_requests(t, n, request)", sends: "start_requests(t, n, request)"},
	{names: "Request_free", params: "request", needs: local, before: "forget_request(request)"},
	{names: "Cancel", params: "_", needs: local},
	{names: "Wait", params: "request _", completes: "1"},
	{names: "Waitall", params: "n request _", completes: "n"},
	{names: "Waitany", params: "n request _ _", completes: "n"},
	{names: "Waitsome", params: "n request _ _ _", completes: "n"},
	{names: "Test", params: "request flag _", completes: "1", found: "*flag"},
	{names: "Request_get_status", params: "_ flag _", found: "*flag"},
	{names: "Testall Request_get_status_all", params: "n request flag _", completes: "n", found: "*flag"},
	{names: "Testany Request_get_status_any", params: "n request _ flag _", completes: "n", found: "*flag"},
	{names: "Testsome Request_get_status_some", params: "n request flag _ _", completes: "n", found: "*flag"}, // the number that completed

	// Collectives.
	{names: "Barrier", params: "comm", forms: collective, needs: allMembers},
	{names: "Bcast", params: "_ sendcount sendtype root comm", forms: collective, needs: members, sends: "sent_from_root(t, $send, root, comm)"},
	{names: "Gather", params: "sendbuf sendcount sendtype _ recvcount recvtype root comm", forms: collective, needs: members, sends: sentToRoot},
	{names: "Gatherv", params: "sendbuf sendcount sendtype _ recvcounts _ recvtype root comm", forms: collective, needs: members, sends: sentToRoot},
	{names: "Scatter", params: "_ sendcount sendtype _ _ _ root comm", forms: collective, needs: members, sends: "sent_scattered(t, $send, root, comm)"},
	{names: "Scatterv", params: "_ sendcounts _ sendtype _ _ _ root comm", forms: collective, needs: members, sends: "sent_scattered(t, $send, root, comm)"},
	{names: "Allgather", params: "sendbuf sendcount sendtype _ recvcount recvtype comm", forms: collective, needs: allMembers, sends: sentToAll},
	{names: "Allgatherv", params: "sendbuf sendcount sendtype _ recvcounts _ recvtype comm", forms: collective, needs: members, sends: sentToAll},
	{names: "Alltoall", params: "sendbuf sendcount sendtype _ recvcount recvtype comm", forms: collective, needs: allMembers, sends: sentToEach},
	{names: "Alltoallv", params: "sendbuf sendcounts _ sendtype _ recvcounts _ recvtype comm", forms: collective, needs: members, sends: sentToEach},
	{names: "Alltoallw", params: "sendbuf sendcounts _ sendtypes _ recvcounts _ recvtypes comm", forms: collective, needs: members, sends: sentToEach},
	{names: "Reduce", params: "_ _ sendcount sendtype _ root comm", forms: collective, needs: members, sends: "sent_to_root(t, $send, root)"},
	{names: "Allreduce", params: "_ _ sendcount sendtype _ comm", forms: collective, needs: allMembers, sends: "sent_whole(t, $send)"},
	{names: "Scan Exscan", params: "_ _ sendcount sendtype _ comm", forms: collective, needs: members, sends: "sent_whole(t, $send)"},
	{names: "Reduce_scatter", params: "_ _ recvcounts recvtype _ comm", forms: collective, needs: members, sends: "sent_reduce_scattered(t, $recv, comm)"},
	{names: "Reduce_scatter_block", params: "_ _ recvcount recvtype _ comm", forms: collective, needs: members, sends: "sent_reduce_scattered(t, $recv, comm)"},
	{names: "Neighbor_allgather", params: "_ sendcount sendtype _ _ _ comm", forms: collective, needs: members, sends: "sent_to_neighbors(t, $send, comm)"},
	{names: "Neighbor_allgatherv", params: "_ sendcount sendtype _ _ _ _ comm", forms: collective, needs: members, sends: "sent_to_neighbors(t, $send, comm)"},
	{names: "Neighbor_alltoall", params: "_ sendcount sendtype _ _ _ comm", forms: collective, needs: members, sends: "sent_to_each_neighbor(t, $send, comm)"},
	{names: "Neighbor_alltoallv", params: "_ sendcounts _ sendtype _ _ _ _ comm", forms: collective, needs: members, sends: "sent_to_each_neighbor(t, $send, comm)"},
	{names: "Neighbor_alltoallw", params: "_ sendcounts _ sendtypes _ _ _ _ comm", forms: collective, needs: members, sends: "sent_to_each_neighbor(t, $send, comm)"},

	// Communicators and other jobs.
	{names: "Comm_free Comm_disconnect", params: "_"},
	{names: "Comm_dup Comm_set_info Comm_join Open_port", params: "_ _"},
	{names: "Comm_idup", params: "_ _ newrequest"},
	{names: "Comm_idup_with_info", params: "_ _ _ newrequest"},
	{names: "Comm_create Comm_dup_with_info Cart_sub Intercomm_merge Publish_name Unpublish_name Lookup_name", params: "_ _ _"},
	{names: "Comm_create_group Comm_split", params: "_ _ _ _"},
	{names: "Comm_split_type Comm_create_from_group", params: "_ _ _ _ _"},
	{names: "Comm_accept Comm_connect", params: "_ _ _ _ _", needs: anotherJob},
	{names: "Cart_create Graph_create Intercomm_create", params: "_ _ _ _ _ _"},
	{names: "Intercomm_create_from_groups", params: "_ _ _ _ _ _ _ _"},
	{names: "Comm_spawn", params: "_ _ _ _ _ _ _ _", needs: anotherJob},
	{names: "Comm_spawn_multiple", params: "_ _ _ _ _ _ _ _ _", needs: anotherJob},
	{names: "Dist_graph_create", params: "_ _ _ _ _ _ _ _ _"},
	{names: "Dist_graph_create_adjacent", params: "_ _ _ _ _ _ _ _ _ _"},

	// One-sided.
	{names: "Put", params: "_ sendcount sendtype dest _ _ _ _", needs: local, sends: sentToWindow, before: accesses},
	{names: "Accumulate", params: "_ sendcount sendtype dest _ _ _ _ _", needs: local, sends: sentToWindow, before: accesses},
	{names: "Rput", params: "_ sendcount sendtype dest _ _ _ _ newrequest", sends: sentToWindow, before: accesses},
	{names: "Raccumulate", params: "_ sendcount sendtype dest _ _ _ _ _ newrequest", sends: sentToWindow, before: accesses},
	{names: "Get", params: "variable recvcount _ dest disp _ _ _", needs: local, reads: readsFlag},
	{names: "Rget", params: "variable recvcount _ dest disp _ _ _ newrequest", reads: readsFlag},
	{names: "Get_accumulate", params: "_ sendcount sendtype variable recvcount _ dest disp _ _ op _", sends: sentWithOp, reads: readsWithOp},
	{names: "Rget_accumulate", params: "_ sendcount sendtype variable recvcount _ dest disp _ _ op _ newrequest", sends: sentWithOp, reads: readsWithOp},
	{names: "Fetch_and_op", params: "_ _ sendtype dest _ op _", sends: "sent_with_op(t, 1, sendtype, dest, op)", found: "op != MPI_NO_OP"},
	{names: "Compare_and_swap", params: "_ variable _ sendtype dest disp _", sends: "sent_to_window(t, 1, sendtype, dest)", reads: "flag_place(variable, 1, dest, disp)"},
	{names: "Win_free Win_complete Win_wait Win_unlock_all", params: "_"},
	{names: "Win_fence Win_unlock Win_lock_all Win_set_info Win_detach", params: "_ _"},
	// A program waits for a flag in a window by a loop of Win_sync, or of a read and a flush. Only it knows when the flag is set.
	{names: "Win_sync", params: "_", found: "false"},
	{names: "Win_flush_all Win_flush_local_all", params: "_", found: "!t->follows_poll"},
	{names: "Win_flush Win_flush_local", params: "_ _", found: "!t->follows_poll"},
	{names: "Win_create_dynamic Win_post Win_start Win_attach", params: "_ _ _"},
	{names: "Win_lock", params: "_ _ _ _"},
	{names: "Win_create Win_allocate Win_allocate_shared", params: "_ _ _ _ _ _"},
	{names: "Win_test", params: "_ flag", found: "*flag"},

	// Files. What they write is not sent to a rank, so it is timed but adds no bytes.
	{names: "File_close File_sync", params: "_", needs: sharedFile},
	{names: "File_delete File_get_size File_get_position_shared", params: "_ _", needs: ownFile},
	{names: "File_set_size File_preallocate File_set_info File_set_atomicity", params: "_ _", needs: sharedFile},
	{names: "File_seek", params: "_ _ _", needs: ownFile},
	{names: "File_seek_shared File_read_all_end File_write_all_end File_read_at_all_end File_write_at_all_end " +
		"File_read_ordered_end File_write_ordered_end", params: "_ _ _", needs: sharedFile},
	{names: "File_read_all_begin File_write_all_begin File_read_ordered_begin File_write_ordered_begin", params: "_ _ _ _", needs: sharedFile},
	{names: "File_read File_write File_read_shared File_write_shared", params: "_ _ _ _ _", needs: ownFile},
	{names: "File_iread File_iwrite File_iread_shared File_iwrite_shared", params: "_ _ _ _ newrequest", needs: ownFile},
	{names: "File_open File_read_all File_write_all File_read_ordered File_write_ordered File_read_at_all_begin File_write_at_all_begin",
		params: "_ _ _ _ _", needs: sharedFile},
	{names: "File_iread_all File_iwrite_all", params: "_ _ _ _ newrequest", needs: sharedFile},
	{names: "File_read_at File_write_at", params: "_ _ _ _ _ _", needs: ownFile},
	{names: "File_iread_at File_iwrite_at", params: "_ _ _ _ _ newrequest", needs: ownFile},
	{names: "File_set_view File_read_at_all File_write_at_all", params: "_ _ _ _ _ _", needs: sharedFile},
	{names: "File_iread_at_all File_iwrite_at_all", params: "_ _ _ _ _ newrequest", needs: sharedFile},

	// Extensions: fault tolerance, notified one-sided calls, and MPICH's streams and thread communicators.
	{names: "MPIX_Put_notify", params: "_ sendcount sendtype dest _ _ _ _ _", needs: local, sends: sentToWindow},
	{names: "MPIX_Get_notify", params: "_ _ _ _ _ _ _ _ _", needs: local},
	{names: "MPIX_Win_create_notify MPIX_Win_free_notify", params: "_ _ _ _ _ _"}, // the most that a vendor gives them
	{names: "MPIX_Win_get_notify", params: "_ _ _", found: "false"},               // only the program knows which count it waits for
	{names: "MPIX_Comm_revoke MPIX_Stream_progress MPIX_Threadcomm_start MPIX_Threadcomm_finish MPIX_Threadcomm_free", params: "_"},
	{names: "MPIX_Comm_agree MPIX_Comm_shrink MPIX_Wait_enqueue", params: "_ _"},
	{names: "MPIX_Comm_iagree MPIX_Comm_ishrink MPIX_Stream_comm_create MPIX_Threadcomm_init MPIX_Waitall_enqueue", params: "_ _ _"},
	{names: "MPIX_Stream_comm_create_multiplex", params: "_ _ _ _"},
	{names: "MPIX_Send_enqueue", params: "_ sendcount sendtype dest _ comm", sends: sentToDest},
	{names: "MPIX_Isend_enqueue", params: "_ sendcount sendtype dest _ comm _", sends: sentToDest},
	{names: "MPIX_Stream_send", params: "_ sendcount sendtype dest _ comm _ _", sends: sentToDest},
	{names: "MPIX_Stream_isend", params: "_ sendcount sendtype dest _ comm _ _ _", sends: sentToDest},
	{names: "MPIX_Recv_enqueue MPIX_Irecv_enqueue", params: "_ _ _ _ _ _ _"},
	{names: "MPIX_Stream_recv MPIX_Stream_irecv", params: "_ _ _ _ _ _ _ _ _"},
	{names: "MPIX_Allreduce_enqueue", params: "_ _ sendcount sendtype _ _", sends: "sent_whole(t, $send)"},
}
