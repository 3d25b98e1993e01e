#include "estimate/run/object.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <math.h>
#include <string.h>

typedef struct {
    hr_code *code;
    uint32_t unit;
    int language;
} object;

static bool type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) &&
           dwarf_peel_type(type, type) == 0;
}

static double constant_of(Dwarf_Die *die, unsigned name, double missing)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(die, name, &attribute))
        return missing;
    Dwarf_Sword negative;
    Dwarf_Word positive;
    if (dwarf_whatform(&attribute) == DW_FORM_sdata ||
        dwarf_whatform(&attribute) == DW_FORM_implicit_const)
        return dwarf_formsdata(&attribute, &negative) == 0 ? (double)negative : NAN;
    return dwarf_formudata(&attribute, &positive) == 0 ? (double)positive : NAN;
}

static hr_code_type scalar_of(Dwarf_Die *type)
{
    hr_code_type scalar = {.kind = HR_TYPE_INTEGER, .bytes = (uint8_t)dwarf_bytesize(type)};
    double encoding = constant_of(type, DW_AT_encoding, 0);
    if (dwarf_tag(type) == DW_TAG_pointer_type)
        scalar.kind = HR_TYPE_POINTER;
    else if (encoding == DW_ATE_float || encoding == DW_ATE_complex_float)
        scalar.kind = encoding == DW_ATE_float ? HR_TYPE_REAL : HR_TYPE_COMPLEX;
    else if (encoding == 0)
        scalar = (hr_code_type){.kind = HR_TYPE_AGGREGATE};
    scalar.is_unsigned = encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char;
    scalar.is_truth = encoding == DW_ATE_boolean;
    return scalar;
}

static hr_code_shape shape_of(const object *self, Dwarf_Die *array)
{
    hr_code_shape shape = {0};
    Dwarf_Sword first = 0;
    dwarf_default_lower_bound(self->language, &first);
    Dwarf_Die item = *array, range;
    while (dwarf_tag(&item) == DW_TAG_array_type) {
        for (int more = dwarf_child(&item, &range); more == 0 && shape.rank < HR_CODE_RANK;
             more = dwarf_siblingof(&range, &range)) {
            double extent = constant_of(&range, DW_AT_upper_bound, NAN) + 1 -
                            constant_of(&range, DW_AT_lower_bound, (double)first);
            shape.extents[shape.rank++] = extent > 0 ? extent : 0;
        }
        if (!type_of(&item, &item))
            return shape;
    }
    shape.item_bytes = fmax(dwarf_bytesize(&item), 0);
    shape.holds_integers = scalar_of(&item).kind == HR_TYPE_INTEGER;
    return shape;
}

/* A pointer to rows is an array of unknown length; any other variable hides a global's name. */
static void shape_note(const object *self, Dwarf_Die *die, hr_name scope)
{
    Dwarf_Die type;
    const char *name = dwarf_diename(die);
    if (!name || !type_of(die, &type))
        return;
    bool is_pointer = dwarf_tag(&type) == DW_TAG_pointer_type;
    if (dwarf_tag(&type) != DW_TAG_array_type && !(is_pointer && scope))
        return;
    hr_code_shape shape = is_pointer ? (hr_code_shape){.rank = -1} : shape_of(self, &type);
    hr_name array = hr_name_of(&self->code->names, name);
    hr_code_shape *kept = HR_TABLE_AT(hr_code_shape, self->code->shapes, scope, array);
    bool differs = kept->rank && (kept->rank != shape.rank || kept->item_bytes != shape.item_bytes);
    for (int i = 0; i < kept->rank; i++) {
        differs |=
            kept->extents[i] != 0 && shape.extents[i] != 0 && kept->extents[i] != shape.extents[i];
        shape.extents[i] = fmax(shape.extents[i], kept->extents[i]);
    }
    shape.key = kept->key;
    shape.rank = differs ? -1 : shape.rank;
    *kept = shape;
}

static void field_note(const object *self, Dwarf_Die *die, Dwarf_Die *parent)
{
    Dwarf_Die type;
    const char *text = dwarf_diename(die);
    if (!text || !type_of(die, &type))
        return;
    hr_name name = hr_name_of(&self->code->names, text);
    hr_code_field *field = HR_TABLE_AT(hr_code_field, self->code->fields, self->unit, name);
    double bytes = dwarf_bytesize(&type);
    field->bytes = field->bytes == 0 || field->bytes == bytes ? bytes : -1;
    field->is_in_union |= dwarf_tag(parent) == DW_TAG_union_type;
    field->is_bits |= dwarf_hasattr(die, DW_AT_bit_size);
}

static void common_note(const object *self, Dwarf_Die *common)
{
    hr_code *code = self->code;
    Dwarf_Attribute attribute;
    const char *text = dwarf_formstring(dwarf_attr(common, DW_AT_linkage_name, &attribute));
    hr_name symbol = hr_name_of(&code->names, text ? text : "");
    Dwarf_Die die, type;
    uint64_t place = 0;
    double bytes = 0;
    bool has_integers = false;
    for (int more = dwarf_child(common, &die); more == 0; more = dwarf_siblingof(&die, &die)) {
        if (!dwarf_diename(&die) || !type_of(&die, &type))
            continue;
        bool is_integer = shape_of(self, &type).holds_integers;
        hr_name name = hr_name_of(&code->names, dwarf_diename(&die));
        hr_code_member *member = HR_TABLE_AT(hr_code_member, code->members, symbol, place++);
        Dwarf_Word size = 0;
        dwarf_aggregate_size(&type, &size);
        bool differs = member->name && (member->name != name || member->bytes != size);
        if (differs && (is_integer || member->is_integer))
            HR_TABLE_AT(hr_code_symbol, code->symbols, 0, symbol)->is_overlaid = true;
        *member = (hr_code_member){member->key, name, size, is_integer};
        bytes += (double)size;
        has_integers |= is_integer;
    }
    hr_code_symbol *block = HR_TABLE_AT(hr_code_symbol, code->symbols, 0, symbol);
    block->is_overlaid |= has_integers && bytes > block->bytes; /* by an EQUIVALENCE */
}

/* A typedef, or a type that has a name of its own. */
static void typedef_note(const object *self, Dwarf_Die *die)
{
    Dwarf_Die type = *die, item;
    const char *text = dwarf_diename(die);
    if (!text || (dwarf_tag(die) == DW_TAG_typedef && !type_of(die, &type)))
        return;
    hr_code_type meaning = scalar_of(&type);
    if (dwarf_tag(&type) != DW_TAG_enumeration_type && type_of(&type, &item))
        meaning.item_bytes = scalar_of(&item).bytes;
    if (dwarf_hasattr(&type, DW_AT_GNU_vector) && type_of(&type, &item)) {
        meaning = scalar_of(&item);
        meaning.lanes = (uint8_t)shape_of(self, &type).extents[0];
    }
    hr_name name = hr_name_of(&self->code->names, text);
    HR_TABLE_AT(hr_code_typedef, self->code->typedefs, self->unit, name)->type = meaning;
}

static void children_read(const object *self, Dwarf_Die *parent, hr_name routine)
{
    Dwarf_Die die;
    hr_code *code = self->code;
    for (int more = dwarf_child(parent, &die); more == 0; more = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_common_block)
            common_note(self, &die);
        if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter || tag == DW_TAG_member) {
            shape_note(self, &die, tag == DW_TAG_member ? 0 : routine);
            if (tag == DW_TAG_member)
                field_note(self, &die, parent);
        } else if (tag == DW_TAG_typedef || tag == DW_TAG_base_type ||
                   tag == DW_TAG_enumeration_type) {
            typedef_note(self, &die);
        } else if (tag != DW_TAG_subprogram) {
            children_read(self, &die, routine);
        } else if (!dwarf_hasattr(&die, DW_AT_declaration) && dwarf_diename(&die)) {
            hr_name name = hr_name_of(&code->names, dwarf_diename(&die));
            hr_code_symbol *symbol =
                HR_TABLE_AT(hr_code_symbol, code->symbols, self->unit + 1, name);
            int line = (int)constant_of(&die, DW_AT_decl_line, 0);
            symbol->line = symbol->line ? 0 : line; /* two modules may each have one */
            children_read(self, &die, name);
        }
    }
}

static double integer_at(Elf *elf, const GElf_Sym *symbol)
{
    Elf_Data *data = elf_getdata(elf_getscn(elf, symbol->st_shndx), NULL);
    if (!data || !data->d_buf || symbol->st_value + symbol->st_size > data->d_size)
        return 0;
    const char *bytes = (const char *)data->d_buf + symbol->st_value;
    int32_t narrow = 0;
    int64_t wide = 0;
    if (symbol->st_size == sizeof narrow)
        memcpy(&narrow, bytes, sizeof narrow);
    if (symbol->st_size == sizeof wide)
        memcpy(&wide, bytes, sizeof wide);
    return (double)(narrow + wide);
}

static void symbols_read(const object *self, Elf *elf)
{
    hr_code *code = self->code;
    GElf_Shdr header = {0};
    Elf_Scn *table = NULL;
    while ((table = elf_nextscn(elf, table)) &&
           !(gelf_getshdr(table, &header) && header.sh_type == SHT_SYMTAB)) {
    }
    GElf_Sym found;
    for (int i = 0; table && gelf_getsym(elf_getdata(table, NULL), i, &found); i++) {
        int type = GELF_ST_TYPE(found.st_info);
        const char *text = elf_strptr(elf, header.sh_link, found.st_name);
        if (!text || found.st_shndx == SHN_UNDEF || (type != STT_OBJECT && type != STT_FUNC))
            continue;
        uint32_t scope = GELF_ST_BIND(found.st_info) == STB_LOCAL ? self->unit + 1 : 0;
        hr_name name = hr_name_of(&code->names, text);
        hr_code_symbol *symbol = HR_TABLE_AT(hr_code_symbol, code->symbols, scope, name);
        symbol->is_defined = true;
        symbol->bytes = (double)found.st_size;
        if (type == STT_OBJECT && symbol->first_value == 0)
            symbol->first_value = integer_at(elf, &found);
    }
}

static bool has_constructors(Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_INIT_ARRAY || header.sh_type == SHT_FINI_ARRAY))
            return true;
    return false;
}

static int no_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                         const char *file, const char *link, GElf_Word checksum, char **found)
{
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum;
    (void)found;
    return -1;
}

bool hr_source_object_read(const char *path, uint32_t unit, hr_code *code)
{
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = no_debug_file,
                                             .section_address = dwfl_offline_section_address};
    object self = {code, unit, 0};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwfl_Module *module = session ? dwfl_report_offline(session, "", path, -1) : NULL;
    Dwarf_Addr bias;
    Elf *elf = module && dwfl_report_end(session, NULL, NULL) == 0
                   ? dwfl_module_getelf(module, &bias)
                   : NULL;
    if (elf)
        symbols_read(&self, elf);
    code->has_constructors |= elf && has_constructors(elf);
    for (Dwarf_Die *top = NULL; elf && (top = dwfl_module_nextcu(module, top, &bias));) {
        self.language = dwarf_srclang(top);
        children_read(&self, top, 0);
    }
    dwfl_end(session);
    return elf != NULL;
}
