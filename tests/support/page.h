/* Reads a report page, which is well-formed XML. The strings live until shell_leave. */
#pragma once

/* The XPath's value as a string. Quote with " inside it. */
const char *page_text(const char *file, const char *xpath);

/* The number that it starts with. */
double page_number(const char *file, const char *xpath);

#define TILE(label) "//div[dt=\"" label "\"]/dd"
#define SECTION(heading) "//section[h2=\"" heading "\"]"

/* An element of a section's widest figure. */
#define DRAWN(heading, element) SECTION(heading) "/figure[1]//*[local-name()=\"" element "\"]"
