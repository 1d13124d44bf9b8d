/* A Clang plugin that keeps, for every address in use, some pointer into the same object in a
 * register or on the stack. It is the KEEP_LIVE of Boehm and Chase ("A proposal for
 * garbage-collector-safe C compilation", 1992), applied to LLVM's intermediate code.
 *
 * An *anchor* is a pointer that the compiler did not get by arithmetic: an argument, a load, the
 * result of a call. It lies in its object, and nothing can recompute it. Two empty assembler
 * statements tie what is derived from an anchor to the anchor:
 *
 *   seal   gives a value a new identity, which is an anchor too; the old anchor lives until then
 *   keep   holds an anchor until after a load or store
 *
 * Pointer arithmetic still shows its anchor after optimisation, so it is tied last, and the
 * optimiser is not hindered. Integer arithmetic on addresses does not, so it is tied first too. */
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#if __has_include(<llvm/Plugins/PassPlugin.h>)
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using namespace llvm;

namespace
{

/* ---- The two statements ---- */

CallInst *add_statement(Instruction *before, Type *result, ArrayRef<Value *> inputs,
                        StringRef constraints)
{
    SmallVector<Type *, 2> types;

    for (const Value *input : inputs) {
        types.push_back(input->getType());
    }

    FunctionType *const type = FunctionType::get(result, types, false);
    CallInst *const call = IRBuilder<>(before).CreateCall(
        type, InlineAsm::get(type, "", constraints, result->isVoidTy()), inputs);
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
    return call;
}

/* Takes the value, and then its anchor if it needs one. */
CallInst *seal(Instruction *before, ArrayRef<Value *> inputs)
{
    CallInst *const call =
        add_statement(before, inputs[0]->getType(), inputs, inputs.size() == 1 ? "=r,0" : "=r,0,r");

    call->setDoesNotAccessMemory();
    /* When an older code generator duplicates a block, it forgets that the result is the same
     * register as the value. It does not duplicate this. */
    if (LLVM_VERSION_MAJOR < 19) {
        call->setConvergent();
    }
    return call;
}

/* The clobber stops the code generator from moving the access below this. */
void keep(Instruction *before, Value *anchor)
{
    add_statement(before, Type::getVoidTy(before->getContext()), {anchor}, "r,~{memory}");
}

/* Definitions come before their uses, except in phi nodes. */
std::vector<Instruction *> instructions_of(Function &function)
{
    std::vector<Instruction *> all;

    for (BasicBlock *block : ReversePostOrderTraversal<Function *>(&function)) {
        for (Instruction &instruction : *block) {
            all.push_back(&instruction);
        }
    }
    return all;
}

bool may_be_in_heap(const Value *pointer)
{
    SmallVector<const Value *, 4> objects;

    if (!pointer->getType()->isPointerTy()) {
        return false;
    }
    getUnderlyingObjects(pointer, objects);
    return any_of(objects, [](const Value *object) {
        return !isa<Constant>(object) && !isa<AllocaInst>(object);
    });
}

bool is_choice(const Value *value)
{
    return isa<PHINode>(value) || isa<SelectInst>(value);
}

/* ---- Addresses as integers ---- */

/* Whether the optimiser could regroup this with its neighbours, and so displace an address. */
bool is_arithmetic(const Instruction *instruction)
{
    const auto *const last = instruction->isBinaryOp() ? instruction->getOperand(1) : nullptr;

    switch (instruction->getOpcode()) {
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Mul:
    case Instruction::Shl:
    case Instruction::Or:
    case Instruction::Xor:
        return true;
    case Instruction::And: /* one that rounds down */
        return isa<ConstantInt>(last) && cast<ConstantInt>(last)->isNegative();
    default:
        return false;
    }
}

/* Seals the result of each expression over addresses with every address that went into it.
 * `as_written` says that nothing has been regrouped yet, so that one address less another is a
 * distance, which no slide changes. */
void tie_integers(Function &function, bool as_written)
{
    const Type *const word =
        function.getParent()->getDataLayout().getIntPtrType(function.getContext());
    DenseMap<Value *, SmallSetVector<Value *, 2>> sources;
    const auto is_address = [&](Value *value) { return sources.count(value) != 0; };

    for (Instruction *instruction : instructions_of(function)) {
        if (instruction->getType() != word) {
            continue;
        }
        if (isa<PtrToIntInst>(instruction) && may_be_in_heap(instruction->getOperand(0))) {
            sources[instruction].insert(instruction->getOperand(0));
        } else if (none_of(instruction->operands(), is_address)) {
            continue;
        } else if (is_choice(instruction)) {
            sources[instruction].insert(instruction);
        } else if (is_arithmetic(instruction)) {
            const bool is_distance = as_written && instruction->getOpcode() == Instruction::Sub &&
                                     all_of(instruction->operands(), is_address);
            SmallSetVector<Value *, 2> inputs;
            SmallVector<Use *, 4> results;

            for (Use &operand : instruction->operands()) {
                inputs.set_union(sources.lookup(operand));
            }
            for (Use &use : instruction->uses()) {
                if (is_distance || !is_arithmetic(cast<Instruction>(use.getUser()))) {
                    results.push_back(&use);
                }
            }

            Instruction *sealed = instruction;
            for (Value *input : results.empty() ? ArrayRef<Value *>() : inputs.getArrayRef()) {
                sealed = seal(sealed->getNextNode(), {sealed, input});
            }
            for (Use *use : results) {
                use->set(sealed);
            }
            if (!is_distance) {
                sources[instruction] = inputs;
                sources[sealed] = inputs;
            }
        }
    }
}

/* ---- Pointers ---- */

bool is_derivation(const Value *value)
{
    return isa<GetElementPtrInst>(value) || isa<BitCastInst>(value) || isa<FreezeInst>(value);
}

/* Whether the user reads or writes memory at this operand, without a call. */
bool is_access(const Use &use)
{
    const User *const user = use.getUser();

    if (isa<StoreInst>(user)) {
        return use.getOperandNo() == StoreInst::getPointerOperandIndex();
    }
    if (isa<AtomicRMWInst>(user) || isa<AtomicCmpXchgInst>(user)) {
        return use.getOperandNo() == 0;
    }
    return isa<LoadInst>(user) ||
           (isa<IntrinsicInst>(user) && cast<IntrinsicInst>(user)->mayReadOrWriteMemory());
}

/* A pointer, as what it was derived from and how. */
struct Derivation {
    Value *origin;
    bool is_origin;
    bool is_near;   /* by a constant that every processor adds without overshooting */
    bool is_inside; /* LLVM promises that it lies in the origin's object */
};

Derivation trace(Value *pointer, const DataLayout &layout)
{
    constexpr int64_t NEAR_BYTES = 2040;
    int64_t offset = 0;
    bool is_constant = true;
    bool is_inside = true;

    for (; is_derivation(pointer); pointer = cast<Instruction>(pointer)->getOperand(0)) {
        if (const auto *step = dyn_cast<GetElementPtrInst>(pointer)) {
            APInt bytes(layout.getIndexTypeSizeInBits(step->getType()), 0);

            is_constant = is_constant && step->accumulateConstantOffset(layout, bytes);
            is_inside = is_inside && step->isInBounds();
            offset += bytes.getSExtValue();
        }
    }
    return {pointer, is_constant && offset == 0, is_constant && std::abs(offset) < NEAR_BYTES,
            is_inside};
}

class Pointers
{
  public:
    explicit Pointers(Function &function) : layout(function.getParent()->getDataLayout())
    {
        const std::vector<Instruction *> all = instructions_of(function);

        find_strays(all);
        for (Instruction *instruction : all) {
            if (is_derivation(instruction) && may_be_in_heap(instruction)) {
                seal_if_handed_on(instruction);
            }
        }
        for (Instruction *instruction : all) {
            if (!is_derivation(instruction) && !is_choice(instruction)) {
                tie_operands(instruction);
            }
        }
        for (const auto &[place, access] : last_accesses) {
            keep(access->getNextNode(), place.second);
        }
    }

  private:
    const DataLayout &layout;
    /* Choices that may lie outside their object, each with a choice of anchors once it needs one.
     */
    DenseMap<Value *, Value *> strays;
    MapVector<std::pair<BasicBlock *, Value *>, Instruction *> last_accesses;

    bool is_inside(const Derivation &derivation) const
    {
        return (derivation.is_inside || derivation.is_origin) && !strays.count(derivation.origin);
    }

    void find_strays(const std::vector<Instruction *> &all)
    {
        const auto may_stray = [&](Value *input) {
            return may_be_in_heap(input) && !is_inside(trace(input, layout));
        };

        for (size_t known = SIZE_MAX; known != strays.size();) {
            known = strays.size();
            for (Instruction *instruction : all) {
                if (is_choice(instruction) && any_of(instruction->operands(), may_stray)) {
                    strays[instruction] = nullptr;
                }
            }
        }
    }

    /* NOLINTNEXTLINE(misc-no-recursion): it visits each choice once */
    Value *anchor_of(Value *pointer)
    {
        Value *const origin = trace(pointer, layout).origin;

        if (!strays.count(origin)) {
            return origin;
        }
        if (!strays[origin]) {
            auto *const choice = cast<Instruction>(origin);
            Instruction *const anchors = IRBuilder<>(choice).Insert(choice->clone());

            strays[origin] = anchors;
            for (Use &input : anchors->operands()) {
                if (input->getType()->isPointerTy()) {
                    input = anchor_for(input);
                }
            }
        }
        return strays[origin];
    }

    /* NOLINTNEXTLINE(misc-no-recursion) */
    Value *anchor_for(const Use &input)
    {
        auto *place = cast<Instruction>(input.getUser());

        if (auto *phi = dyn_cast<PHINode>(place)) {
            BasicBlock *const block = phi->getIncomingBlock(input);
            const Use &first = phi->getOperandUse(unsigned(phi->getBasicBlockIndex(block)));

            /* A block that is listed twice must bring one value. */
            if (&first != &input) {
                return first;
            }
            place = block->getTerminator();
        }

        Value *const anchor = anchor_of(input);
        return IRBuilder<>(place).CreatePointerCast(anchor, input->getType());
    }

    Value *seal_pointer(Instruction *before, Value *pointer)
    {
        const Derivation derivation = trace(pointer, layout);
        const bool is_one_step = derivation.is_near && !strays.count(derivation.origin);

        return is_one_step ? seal(before, {pointer}) : seal(before, {pointer, anchor_of(pointer)});
    }

    /* A pointer that is needed for itself, and not only as an address, costs nothing to seal where
     * it is made. Its anchor can then die, and a loop's cursor is its own anchor. */
    void seal_if_handed_on(Instruction *pointer)
    {
        const Derivation derivation = trace(pointer, layout);
        const auto is_handed_on = [](const Use &use) {
            return !is_derivation(use.getUser()) && !is_access(use);
        };

        if (is_inside(derivation) && !derivation.is_origin &&
            any_of(pointer->uses(), is_handed_on)) {
            Value *const sealed = seal_pointer(pointer->getNextNode(), pointer);

            pointer->replaceUsesWithIf(sealed, [&](const Use &use) {
                return use.getUser() != sealed && (!derivation.is_near || is_handed_on(use));
            });
        }
    }

    void tie_operands(Instruction *user)
    {
        for (Use &use : user->operands()) {
            if (!use->getType()->isPtrOrPtrVectorTy()) {
                continue;
            }

            const Derivation derivation = trace(use, layout);
            const bool strayed = strays.count(derivation.origin) != 0;
            if (!may_be_in_heap(derivation.origin) || (derivation.is_origin && !strayed)) {
                continue;
            }
            if (is_access(use) || use->getType()->isVectorTy()) {
                if (!user->isTerminator() && (strayed || !derivation.is_near)) {
                    last_accesses[{user->getParent(), anchor_of(use)}] = user;
                }
            } else {
                use = seal_pointer(user, use);
            }
        }
    }
};

/* ---- The passes ---- */

/* gc/snug_compiler.h writes these lines of assembler. */
const char *const HEAP_SOURCE = "/* Snug: the heap's own source */";
const char *const REFUSAL = ".error \"Snug:";

template <bool is_last> struct KeepLive : PassInfoMixin<KeepLive<is_last>> {
    /* NOLINTNEXTLINE(misc-unused-parameters) */
    PreservedAnalyses run(Module &module, ModuleAnalysisManager &) const
    {
        std::string assembler = module.getModuleInlineAsm();

        if (StringRef(assembler).contains(HEAP_SOURCE)) {
            return PreservedAnalyses::all();
        }
        for (Function &function : module) {
            /* Probes never run, and ask the optimiser about a declared type. */
            if (!function.isDeclaration() && !function.getName().contains("snug_probe")) {
                tie_integers(function, !is_last);
                if (is_last) {
                    const Pointers tied(function);
                }
            }
        }
        if (const size_t at = assembler.find(REFUSAL); is_last && at != std::string::npos) {
            module.setModuleInlineAsm(assembler.erase(at, assembler.find('\n', at) - at));
        }
        return PreservedAnalyses::none();
    }

    static bool isRequired()
    {
        return true;
    }
};

void add_passes(PassBuilder &builder)
{
    builder.registerPipelineEarlySimplificationEPCallback(
        [](ModulePassManager &passes, auto...) { passes.addPass(KeepLive<false>()); });
    builder.registerOptimizerLastEPCallback(
        [](ModulePassManager &passes, auto...) { passes.addPass(KeepLive<true>()); });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo()
{
    return {LLVM_PLUGIN_API_VERSION, "snug-keep-live", "1", add_passes};
}
