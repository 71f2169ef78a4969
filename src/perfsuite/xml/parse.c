#include "perfsuite/xml/tree.h"

#ifdef HAVE_EXPAT

#include <ctype.h>
#include <expat.h>

#include "base/io/buffer.h"
#include "base/shared_library.h"
#include "base/text/text.h"

enum { FEED_BYTES = 16 << 20 };

// clang-format off
#define EXPAT_FUNCTIONS(F) \
	F(XML_ParserCreate) F(XML_ParserFree) F(XML_Parse) F(XML_StopParser) F(XML_SetUserData) \
	F(XML_SetElementHandler) F(XML_SetCharacterDataHandler) F(XML_SetEntityDeclHandler) \
	F(XML_SetProcessingInstructionHandler) F(XML_SetSkippedEntityHandler) \
	F(XML_GetCurrentLineNumber) F(XML_GetErrorCode) F(XML_ErrorString)
// clang-format on

static struct {
	EXPAT_FUNCTIONS(FUNCTION_POINTER)
} expat;

const char *xml_parser_missing(void)
{
	static struct shared_library library =
		SHARED_LIBRARY("libexpat.so.1", expat, EXPAT_FUNCTIONS);
	return shared_library_missing(&library);
}

struct open_element {
	struct xml_node *node, *last_child;
	size_t text_start;
};

struct builder {
	XML_Parser parser;
	struct arena *arena;
	const char *path;
	unsigned lines_skipped, depth;
	size_t tree_bytes;
	struct xml_node *root;
	struct open_element open[XML_MAX_DEPTH];
	struct buffer text; // of all the open elements
	struct error *err;
};

static unsigned current_line(const struct builder *builder)
{
	return builder->lines_skipped + expat.XML_GetCurrentLineNumber(builder->parser);
}

static void stop(struct builder *builder, struct error *err)
{
	error_keep_first(&builder->err,
			 error_wrap(err, "%s:%u", builder->path, current_line(builder)));
	expat.XML_StopParser(builder->parser, XML_FALSE);
}

/* NULL once the parser has been stopped. */
static void *allocate(struct builder *builder, size_t size)
{
	if ((builder->tree_bytes += size + sizeof(void *) / 2) > XML_MAX_TREE)
		stop(builder,
		     error_new(
			     ERROR_LIMIT,
			     "the elements would take more than %d MB of memory; give the reports as separate files",
			     XML_MAX_TREE >> 20));
	void *memory = builder->err ? NULL : arena_alloc(builder->arena, size);
	if (!memory)
		stop(builder, error_no_memory());
	return memory;
}

static const char *keep_trimmed(struct builder *builder, const char *text, size_t size)
{
	for (; size && isspace((unsigned char)*text); size--)
		text++;
	while (size && isspace((unsigned char)text[size - 1]))
		size--;
	if (size > XML_MAX_TEXT)
		stop(builder, error_new(ERROR_LIMIT, "a name or text is longer than %d MB",
					XML_MAX_TEXT >> 20));
	char *copy = size ? allocate(builder, size + 1) : NULL;
	if (!copy)
		return "";
	copy[size] = '\0';
	return memcpy(copy, text, size);
}

static const char *keep(struct builder *builder, const char *text)
{
	return keep_trimmed(builder, text, strlen(text));
}

static struct xml_node *add_node(struct builder *builder, const char *name)
{
	struct xml_node *node = allocate(builder, sizeof(*node));
	if (!node)
		return NULL;
	*node = (struct xml_node){
		.name = name, .text = "", .path = builder->path, .line = current_line(builder)};
	if (!builder->depth)
		return builder->root = node;
	struct open_element *parent = &builder->open[builder->depth - 1];
	*(parent->last_child ? &parent->last_child->next : &parent->node->first_child) = node;
	return parent->last_child = node;
}

static void keep_attributes(struct builder *builder, struct xml_node *node, const char **attributes)
{
	size_t count = 0;
	while (attributes[count])
		count++;
	node->attributes = count ? allocate(builder, (count + 1) * sizeof(const char *)) : NULL;
	for (size_t i = 0; node->attributes && i <= count; i++)
		node->attributes[i] = i < count ? keep(builder, attributes[i]) : NULL;
}

static void on_start(void *context, const char *name, const char **attributes)
{
	struct builder *builder = context;
	if (builder->depth == XML_MAX_DEPTH)
		stop(builder, error_new(ERROR_LIMIT, "elements are nested more than %d deep",
					XML_MAX_DEPTH));
	const char *colon = strchr(name, ':');
	struct xml_node *node = add_node(builder, keep(builder, colon ? colon + 1 : name));
	if (!node)
		return;
	keep_attributes(builder, node, attributes);
	builder->open[builder->depth++] = (struct open_element){node, NULL, builder->text.size};
}

static void on_end(void *context, __attribute__((unused)) const char *name)
{
	struct builder *builder = context;
	const char *text = buffer_text(&builder->text);
	if (!text)
		stop(builder, error_no_memory());
	if (!text || builder->err)
		return;
	const struct open_element *closed = &builder->open[--builder->depth];
	closed->node->text = keep(builder, text + closed->text_start);
	builder->text.size = closed->text_start;
}

static void on_text(void *context, const char *text, int size)
{
	buffer_put(&((struct builder *)context)->text, text, size);
}

static void on_instruction(void *context, const char *target, const char *text)
{
	struct builder *builder = context;
	AUTO(free) char *name = text_format("?%s", target);
	if (!name)
		stop(builder, error_no_memory());
	struct xml_node *node =
		name && builder->depth ? add_node(builder, keep(builder, name)) : NULL;
	if (node)
		node->text = keep(builder, text);
}

static void on_entity_use(void *builder, const char *name, __attribute__((unused)) int is_parameter)
{
	stop(builder, error_new(ERROR_UNSUPPORTED,
				"entities are not read; write out what '%s' stands for", name));
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
static void on_entity(void *builder, const char *name, int is_parameter, const char *value,
		      int size, const char *base, const char *system_id, const char *public_id,
		      const char *notation)
{
	on_entity_use(builder, name, is_parameter);
}
#pragma GCC diagnostic pop

static struct error *describe_failure(const struct builder *builder)
{
	enum XML_Error code = expat.XML_GetErrorCode(builder->parser);
	if (code == XML_ERROR_NO_MEMORY)
		return error_no_memory();
	struct error *err = error_new(ERROR_DAMAGED, "%s:%u: bad XML: %s", builder->path,
				      current_line(builder), expat.XML_ErrorString(code));
	if (code == XML_ERROR_UNKNOWN_ENCODING || code == XML_ERROR_INCORRECT_ENCODING)
		return error_advise(err, "save the file as UTF-8, and declare it so");
	if (code == XML_ERROR_INVALID_TOKEN)
		return error_advise(err, "look for a bare & or <, missing or curly quotes, "
					 "or text that is not UTF-8");
	if (!builder->depth)
		return err;
	const struct xml_node *open = builder->open[builder->depth - 1].node;
	return error_advise(err, "<%s> of line %u is still open", open->name, open->line);
}

static struct error *feed(struct builder *builder, struct bytes file)
{
	// A script's here-document often has space before the declaration. XML allows none.
	size_t at = 0;
	for (; at + 1 < file.size && isspace(file.data[at]) && file.data[at + 1]; at++)
		builder->lines_skipped += file.data[at] == '\n';
	while (at < file.size) {
		size_t size = MIN(file.size - at, FEED_BYTES);
		if (expat.XML_Parse(builder->parser, (const char *)file.data + at, size,
				    at + size == file.size) != XML_STATUS_OK)
			return builder->err ?: describe_failure(builder);
		at += size;
	}
	return builder->err;
}

struct error *xml_parse(struct bytes file, const char *path, struct arena *arena,
			const struct xml_node **root)
{
	if (xml_parser_missing())
		return error_new(ERROR_UNSUPPORTED, "%s: reading XML needs libexpat.so.1", path);
	if (!file.size)
		return error_new(ERROR_DAMAGED, "%s:1: the file is empty", path);
	if (file.size > XML_MAX_FILE)
		return error_new(ERROR_LIMIT,
				 "%s: XML is read up to %d MB; give the reports as separate files",
				 path, XML_MAX_FILE >> 20);
	struct builder builder = {.arena = arena, .path = arena_strdup(arena, path)};
	if (!builder.path || !(builder.parser = expat.XML_ParserCreate(NULL)))
		return error_no_memory();
	expat.XML_SetUserData(builder.parser, &builder);
	expat.XML_SetElementHandler(builder.parser, on_start, on_end);
	expat.XML_SetCharacterDataHandler(builder.parser, on_text);
	expat.XML_SetProcessingInstructionHandler(builder.parser, on_instruction);
	expat.XML_SetEntityDeclHandler(builder.parser, on_entity);
	expat.XML_SetSkippedEntityHandler(builder.parser, on_entity_use);
	struct error *err = feed(&builder, file);
	expat.XML_ParserFree(builder.parser);
	buffer_fini(&builder.text);
	*root = builder.root;
	return err;
}

#else

const char *xml_parser_missing(void)
{
	return "this Sonde was built without it";
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
struct error *xml_parse(struct bytes file, const char *path, struct arena *arena,
			const struct xml_node **root)
{
	return error_new(ERROR_UNSUPPORTED,
			 "%s: this build reads no XML; install libexpat1-dev and build again",
			 path);
}

#endif
