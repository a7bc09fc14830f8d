package symbols

import (
	"debug/elf"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
	"golang.org/x/arch/x86/x86asm"
)

// Loops that spin are short, even without optimization.
const maxLoopInstructions, maxInstructionsTried, maxInstructionBytes = 32, 512, 15

// Spins says whether the address is in a loop that only something else can end: one that has
// the processor's hint for spinning, or in which each round does just what the last one did.
func (r *Resolver) Spins(a Address) bool {
	o := r.object(a.File)
	if o == nil {
		return false
	}
	defer ignorePanic()
	start, loaded := o.virtualAddress(a.Offset)
	return loaded && spinsAt(start, o.instructionAt)
}

// instruction is in the syntax of Go's assembler, which is much the same on all processors and has the result last.
type instruction struct {
	name     string
	operands []string
	next     []uint64 // where it may go on; none for a call, a return or an unknown instruction
}

func (o *object) instructionAt(address uint64) instruction {
	var code [maxInstructionBytes]byte
	for _, segment := range o.code.Progs {
		if segment.Type == elf.PT_LOAD && address-segment.Vaddr < segment.Filesz {
			n, _ := segment.ReadAt(code[:], int64(address-segment.Vaddr)) // the code may end sooner
			return decode(o.code.Machine, code[:n], address)
		}
	}
	return instruction{}
}

func decode(machine elf.Machine, code []byte, address uint64) instruction {
	var text string
	var next []uint64
	if machine == elf.EM_X86_64 {
		if i, err := x86asm.Decode(code, 64); err == nil {
			text, next = x86asm.GoSyntax(i, address, nil), []uint64{address + uint64(i.Len)}
			if offset, jumps := i.Args[0].(x86asm.Rel); jumps {
				next = append(next, next[0]+uint64(offset))
			}
		}
	} else if i, err := arm64asm.Decode(code); err == nil && machine == elf.EM_AARCH64 {
		text, next = arm64asm.GoSyntax(i, address, nil, nil), []uint64{address + 4}
		for _, operand := range i.Args {
			if offset, isRelative := operand.(arm64asm.PCRel); isRelative && branches.MatchString(text) {
				next = append(next, address+uint64(offset))
			}
		}
	}
	// A locked change of the stack is how compilers write a fence.
	if strings.HasPrefix(text, "LOCK OR") && strings.HasSuffix(text, "(SP)") {
		text = "MFENCE"
	}
	name, operands, _ := strings.Cut(text, " ")
	switch name {
	case "CALL", "RET":
		next = nil
	case "JMP":
		next = next[1:]
	}
	return instruction{name, strings.Split(operands, ", "), next}
}

// spinsAt tries the short paths that lead back to start.
func spinsAt(start uint64, instructionAt func(uint64) instruction) bool {
	tried := 0
	var follow func(address uint64, path []instruction) bool
	follow = func(address uint64, path []instruction) bool {
		if address == start && path != nil {
			return slices.ContainsFunc(path, func(i instruction) bool { return hints.MatchString(i.name) }) || repeatsItself(path)
		}
		if tried++; len(path) == maxLoopInstructions || tried > maxInstructionsTried {
			return false
		}
		i := instructionAt(address)
		return slices.ContainsFunc(i.next, func(next uint64) bool { return follow(next, append(path, i)) })
	}
	return follow(start, nil)
}

var (
	hints    = regexp.MustCompile(`^(PAUSE|YIELD|WFE|ISB)$`)
	branches = regexp.MustCompile(`^(J[A-Z]+|B[A-Z][A-Z]|[CT]BN?ZW?)( |$)`)

	// Instructions by what becomes of their last operand.
	leavesIt   = regexp.MustCompile(`^(F?CMP[BWLQSDE]*|TEST.|TSTW?|V?U?COMIS.|NOO?P.?|.FENCE|DMB|CDQE)$`)
	replacesIt = regexp.MustCompile(`^([FV]?MOV[A-Z_]*|LEA.|LDAR.?|SET[A-Z]+|CSETW?|SXT[A-Z]+|ADRP)$`)
	changesIt  = regexp.MustCompile(`^(ADD|SUB|AND|X?OR|ORR|EOR|SH[LR]|SAR|LS[LR])[BWLQ]?$`)

	register  = regexp.MustCompile(`\b([A-D][XL]|[SD]I|[SB]P|RSP|[RXF]\d+)`)
	stackSlot = regexp.MustCompile(`^[-\w]*\((BP|R?SP)\)$`)
)

// repeatsItself says whether a loop stores nothing beyond its stack, and carries no value along from round to round.
func repeatsItself(loop []instruction) bool {
	type assignment struct {
		to   string
		from []string
	}
	var assignments []assignment
	carried := map[string]bool{}
	for _, i := range loop {
		last := len(i.operands) - 1
		result, inputs := i.operands[last], i.operands[:last]
		switch changes := changesIt.MatchString(i.name); {
		case leavesIt.MatchString(i.name), branches.MatchString(i.name) && len(i.next) > 1, i.name == "JMP":
			continue
		case !changes && !replacesIt.MatchString(i.name), strings.Contains(result, "(") && !stackSlot.MatchString(result):
			return false
		case strings.HasPrefix(i.name, "XOR") && inputs[0] == result: // which makes it 0
			inputs = nil
		case changes && len(inputs) == 1:
			inputs = i.operands
		}
		a := assignment{to: placesIn(result)[0]}
		for _, operand := range inputs {
			a.from = append(a.from, placesIn(operand)...)
		}
		assignments, carried[a.to] = append(assignments, a), true
	}
	// What a round is left with from before the loop dies out, unless it feeds itself.
	for range assignments {
		for _, a := range assignments {
			carried[a.to] = slices.ContainsFunc(a.from, func(place string) bool { return carried[place] })
		}
	}
	return !slices.Contains(slices.Collect(maps.Values(carried)), true)
}

// placesIn returns the register or the address that an operand is, and then the registers in it.
func placesIn(operand string) []string {
	if len(operand) == 2 && operand[1] == 'L' { // the low byte of AX and so on
		operand = operand[:1] + "X"
	}
	return append([]string{operand}, register.FindAllString(operand, -1)...)
}
