package recorder

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// function is one form of one of the table's calls.
type function struct {
	call
	name      string
	arguments []string
	large     bool
}

// functions lists every form of every call, whether or not any library has it.
func functions() []function {
	var all []function
	for _, c := range calls {
		for name := range strings.FieldsSeq(c.names) {
			add := func(name, more string) {
				arguments := strings.Fields(c.params + more)
				all = append(all, function{c, name, arguments, false}, function{c, name + "_c", arguments, true})
			}
			if strings.HasPrefix(name, "MPIX_") {
				add(name, "")
				continue
			}
			add("MPI_"+name, "")
			if c.forms&nonblocking != 0 {
				add("MPI_I"+strings.ToLower(name), " newrequest")
			}
			switch {
			case c.forms&withInfo != 0:
				add("MPI_"+name+"_init", " _ newrequest")
				add("MPIX_"+name+"_init", " _ newrequest") // Open MPI 4 had them before the standard did
			case c.forms&persistent != 0:
				add("MPI_"+name+"_init", " newrequest")
			}
		}
	}
	return all
}

func (f function) typeOf(param string) string {
	if f.large {
		return cmp.Or(paramTypes[param].large, paramTypes[param].plain)
	}
	return paramTypes[param].plain
}

var handleType = regexp.MustCompile(`MPI_(Comm|Group|Datatype|Request|Op|Info|Session)\b`)

// declare returns the C declaration of the i-th parameter, with its value.
func (f function) declare(param string, i int) string {
	cType := f.typeOf(param)
	if handleType.MatchString(cType) {
		if !strings.HasSuffix(cType, "*") {
			return fmt.Sprintf("%s %s = handle_of(a%d)", cType, param, i)
		}
		cType = "const struct handles *"
	}
	return fmt.Sprintf("%[1]s %[2]s = (%[1]s)a%[3]d", cType, param, i)
}

// words returns "a0, a1, ..." with prefix before each. A function without
// parameters gets one too, which it passes on and nobody reads.
func (f function) words(prefix string) string {
	words := make([]string, max(1, len(f.arguments)))
	for i := range words {
		words[i] = fmt.Sprintf("%sa%d", prefix, i)
	}
	return strings.Join(words, ", ")
}

// blocks returns the C expression for the blocks of side "send" or "recv".
func (f function) blocks(side string) string {
	var fields []string
	for _, param := range f.arguments {
		if field, ok := strings.CutPrefix(param, side); ok && field != "buf" {
			if field == "counts" && f.large {
				field = "large_counts"
			}
			fields = append(fields, fmt.Sprintf(".%s = %s", field, param))
		}
	}
	return "BLOCKS(" + strings.Join(fields, ", ") + ")"
}

// waits returns the C statement that says which ranks the blocking call needs.
func (f function) waits() string {
	if f.completes != "" {
		return "wait_for_requests(t, " + f.completes + ", request)"
	}
	if strings.HasPrefix(f.needs, "on_") {
		return "wait_" + f.needs
	}
	return "wait_for(t, " + cmp.Or(f.needs, anyone) + ")"
}

// body returns the parameters and statements of the C function that records f.
func (f function) body() string {
	var b strings.Builder
	line := func(format, code string) {
		if code != "" {
			fmt.Fprintf(&b, "    "+format+"\n", code)
		}
	}
	fmt.Fprintf(&b, "(%s, struct target *target, void *site) {\n", f.words("word "))
	for i, param := range f.arguments {
		if param != "_" {
			line("%s;", f.declare(param, i))
		}
	}
	enter, leave := "enter", "leave(t)"
	if f.found != "" {
		enter, leave = "enter_poll", "leave_poll(t, status != MPI_SUCCESS || "+f.found+")"
	}
	sends := strings.NewReplacer("$send", f.blocks("send"), "$recv", f.blocks("recv")).Replace(f.sends)
	if strings.Contains(f.name, "_init") && slices.Contains(f.arguments, "newrequest") {
		sends = "{ struct plan *plan = NULL; plan_begin(t, &plan); " + sends + "; plan_end(t, newrequest); }"
	}
	before := f.before
	if f.reads != "" {
		line("uint64_t place = %s;", f.reads)
		line("%s;", "bool polls = reads_again(place)")
		enter, leave = "(polls ? enter_poll : enter)", "polls ? leave_poll(t, status != MPI_SUCCESS) : leave(t)"
		before = "if (!polls) access_window(t, place); else if (t) wait_for(t, " + anyone + ")"
	}
	line("struct thread *t = %s(target->call, __builtin_frame_address(0), site);", enter)
	needs, posts := f.waits(), ""
	if slices.Contains(f.arguments, "newrequest") {
		posts = "post(newrequest, " + cmp.Or(f.needs, anyone) + ")"
		if f.needs != ownFile && f.needs != sharedFile { // a library may do all of the I/O in the call that starts it
			needs = "wait_for(t, " + local + ")"
		}
	}
	line("if (t) %s;", needs)
	line("%s;", before)
	line("int status = next(target)(%s);", f.words(""))
	line("if (t) %s;", leave)
	if posts == "" && slices.Contains(f.arguments, "comm") && f.needs != "" {
		posts = "if (unlikely(t->unlearnt.is_set)) learn_comm(t)"
	}
	line("if (t && recording && status == MPI_SUCCESS) { %s; }", posts)
	line("if (t && recording && status == MPI_SUCCESS) %s;", sends)
	line("if (status == MPI_SUCCESS) %s;", f.after)
	return b.String() + "    return status;\n}\n"
}

// wrappers returns the C source that exports each function as MPI_NAME and as PMPI_NAME.
// The second catches the Fortran bindings, which convert their arguments and then call either.
// Each passes the call on under its own name, so that other tools still see it.
func wrappers(wrapped []function) []byte {
	var b strings.Builder
	b.WriteString("// Generated from the table in calls.go.\n#include \"recorder.h\"\n")
	var targets []string
	nameBytes := 0
	recorders := map[string]string{} // functions with the same body share it, which shortens the build
	for _, f := range wrapped {
		nameBytes += len(f.name) + 1
		body := f.body()
		if recorders[body] == "" {
			recorders[body] = "record_" + f.name
			fmt.Fprintf(&b, "\nstatic __attribute__((noinline)) int %s%s", recorders[body], body)
		}
		for _, symbol := range []string{f.name, "P" + f.name} {
			// The symbol is set apart from the C name, which abi.h may declare with other types.
			fmt.Fprintf(&b, `EXPORT int wrap_%[1]s(%[2]s) __asm__("%[1]s");
int wrap_%[1]s(%[2]s) { return %[3]s(%[4]s, &targets[%[5]d], __builtin_return_address(0)); }
`, symbol, f.words("word "), recorders[body], f.words(""), len(targets))
			targets = append(targets, fmt.Sprintf("{.name = %q}", symbol))
		}
	}
	fmt.Fprintf(&b, "\nstruct target targets[] = {\n%s};\n", strings.Join(targets, ",\n"))
	fmt.Fprintf(&b, "const unsigned target_count = %d;\nchar call_names[%d];\n", len(targets), nameBytes)
	return []byte(b.String())
}
