# Cross-builds the libraries that nobody offers ready-made for mingw-w64. packaging/windows runs
# this in its cache, where src/ has Debian's sources and prefix/ the libraries from conda-forge.
#
# Their own build systems would take ten minutes, mostly over parts that tumble never calls. So each
# is a list of files here. The headers that those systems generate come from Debian's -dev packages.

SHELL := bash
P := prefix/Library
source = $(wildcard src/$1-[0-9]*/)
CFLAGS := -O2 -w -DNDEBUG -I$P/include

all: $(addprefix $P/lib/pkgconfig/,$(addsuffix .pc, assimp draco sdl2 SDL2_ttf OpenEXR libzip \
       libcjson libutf8proc liblzf cmocka expat)) $(patsubst %,$P/lib/lib%.a,gif m meshoptimizer)

# The headers come first, since the libraries are built against them too.
DEBIAN_HEADERS := assimp cjson cmocka.h draco gif_lib.h Imath liblzf meshoptimizer.h OpenEXR stb \
                  utf8proc.h zip.h zipconf.h
SDL := $(call source,libsdl2)
TTF := $(call source,libsdl2-ttf)
ZIP := $(call source,libzip)lib/
ASSIMP := $(call source,assimp)
headers:
	mkdir -p $P/include/SDL2 generated
	cp -r $(addprefix /usr/include/,$(DEBIAN_HEADERS)) $P/include
	sed -i /TRANSCODER/d $P/include/draco/draco_features.h
	cp -r /usr/include/utf8* generated
	cp $(SDL)include/*.h $(TTF)SDL_ttf.h $P/include/SDL2
	sed -Ei '/define SDL_(AUDIO_DRIVER|JOYSTICK|HAPTIC|SENSOR|POWER|VIDEO_(OPENGL|VULKAN|RENDER))/d' \
	    $P/include/SDL2/SDL_config_windows.h
	sed -i 's/define SDL_DYNAMIC_API 1/define SDL_DYNAMIC_API 0/' $(SDL)src/dynapi/SDL_dynapi.h
	sed -e 's/@GIT_COMMIT_HASH@/0/; s/@ASSIMP[A-Z_]*@/5/' $(ASSIMP)revision.h.in >generated/revision.h
	printf '#define %s\n' HAVE_{FSEEKO,FTELLO,FILENO,SNPRINTF,STRDUP,STRCASECMP,STDBOOL_H,UNISTD_H} \
	    'SIZEOF_OFF_T 8' 'SIZEOF_SIZE_T 8' >generated/config.h
	touch $@

objects = $(patsubst %,objects/%.o,$1)
objects/%.c.o: %.c | headers
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(FLAGS) -c $< -o $@
objects/%.cpp.o: %.cpp | headers
	@mkdir -p $(@D)
	$(CXX) $(CFLAGS) $(FLAGS) -c $< -o $@

# C++ spends its time in headers, so many files are compiled as one.
generated/%.cpp: | headers
	printf '#include "../%s"\n' $(JOINED) >$@

$P/lib/lib%.a:
	llvm-ar rcs $@ $^
$P/bin/%.dll:
	$(CXX) $(LDFLAGS) -shared -s -o $@ -Wl,--out-implib,$P/lib/lib$*.dll.a $^ $(LIBS)

# describe PACKAGE, FILE, FLAGS TO LINK, FOLDERS OF HEADERS writes a file for pkg-config.
define describe
$P/lib/pkgconfig/$1.pc: $(if $2,$P/$2) | headers
	printf '%s\n' 'libdir=$(CURDIR)/$P/lib' 'Name: $1' 'Description: $1' \
	    'Version: $$(shell pkg-config --modversion $1)' 'Libs: -L$(CURDIR)/$P/lib $3' \
	    'Cflags: $(addprefix -I$(CURDIR)/$P/include/,. $4)' >$$@
endef

# Small libraries, which are linked in

$P/lib/liblzf.a: $(call objects,$(call source,liblzf)lzf_d.c)
$(eval $(call describe,liblzf,lib/liblzf.a,-llzf,liblzf))

$P/lib/libgif.a: $(call objects,$(addprefix $(call source,giflib), \
                   egif_lib.c gifalloc.c gif_err.c gif_hash.c quantize.c openbsd-reallocarray.c))

$P/lib/libmeshoptimizer.a: $(call objects,$(addprefix $(call source,meshoptimizer)src/, \
                             indexcodec.cpp vertexcodec.cpp vertexfilter.cpp))

$P/lib/libcmocka.a: FLAGS := $(addprefix -DHAVE_,MALLOC_H INTTYPES_H SIGNAL_H STRINGS_H)
$P/lib/libcmocka.a: FLAGS += -I$(call source,cmocka)include
$P/lib/libcmocka.a: $(call objects,$(call source,cmocka)src/cmocka.c)
$(eval $(call describe,cmocka,lib/libcmocka.a,-lcmocka))

$(eval $(call describe,expat,,-lexpat))

# mingw-w64 has versions of these for the x87, which are several times slower than the UCRT's.
MATH := acos asin atan atan2 cbrt ceil cos exp exp2 floor fmax fmin fmod log log2 lrint lround pow \
        rint round sin sqrt tan trunc
$P/lib/libm.a: | headers
	printf '%s\n' EXPORTS $(MATH) $(MATH:%=%f) >generated/m.def
	llvm-dlltool -m i386:x86-64 -D api-ms-win-crt-math-l1-1-0.dll -d generated/m.def -l $@

# Draco's decoder

DRACO := $(call source,draco)src/
generated/draco.cpp: JOINED := $(shell find $(addprefix $(DRACO)draco/,attributes compression core \
    mesh metadata point_cloud) -name '*.cc' | sort | \
    grep -Pv 'test|encod(?!er_buffer)|builder|structural|property' | \
    grep -Ev 'mesh_(clean|are|strip|split|utils|feat)')
$P/lib/libdraco.a: FLAGS := -I$(DRACO)
$P/lib/libdraco.a: $(call objects,generated/draco.cpp)
$(eval $(call describe,draco,lib/libdraco.a,-ldraco))

# DLLs

$P/bin/cjson.dll: $(call objects,$(call source,cjson)cJSON.c)
$(eval $(call describe,libcjson,bin/cjson.dll,-lcjson,cjson))

$P/bin/utf8proc.dll: FLAGS := -DUTF8PROC_EXPORTS
$P/bin/utf8proc.dll: $(call objects,$(call source,utf8proc)utf8proc.c)
$(eval $(call describe,libutf8proc,bin/utf8proc.dll,-lutf8proc))

zip_errors = sed -En 's|.*define ZIP_ER_.*/\* (.) (.*) \*/|$1,|p' $(ZIP)zip.h;
generated/zip_err_str.c: | headers
	{ echo '#include "zipint.h"'; \
	  echo 'const char *const _zip_err_str[] = {'; $(call zip_errors,"\2") echo '};'; \
	  echo 'const int _zip_nerr_str = sizeof _zip_err_str / sizeof *_zip_err_str;'; \
	  echo 'enum { N = ZIP_ET_NONE, S = ZIP_ET_SYS, Z = ZIP_ET_ZLIB };'; \
	  echo 'const int _zip_err_type[] = {'; $(call zip_errors,\1) echo '};'; } >$@
$P/bin/zip.dll: FLAGS := -DHAVE_CONFIG_H -Igenerated -I$(ZIP)
$P/bin/zip.dll: LIBS := $P/lib/zlib.lib -ladvapi32
$P/bin/zip.dll: $(call objects,generated/zip_err_str.c $(shell ls $(ZIP)*.c | \
                  grep -Ev 'crypto|aes|bzip2|xz|_unix|_uwp|mkstemp|stdio_named'))
$(eval $(call describe,libzip,bin/zip.dll,-lzip))

$P/bin/OpenEXRCore.dll: FLAGS := -I$P/include/OpenEXR -I$P/include/Imath -DIMATH_HALF_NO_LOOKUP_TABLE
$P/bin/OpenEXRCore.dll: LIBS := $P/lib/zlib.lib
$P/bin/OpenEXRCore.dll: $(call objects,$(wildcard $(call source,openexr)src/lib/OpenEXRCore/*.c))
$(eval $(call describe,OpenEXR,bin/OpenEXRCore.dll,-lOpenEXRCore,OpenEXR Imath))

# SDL has only its windows, input and software renderer.
SDL_FOLDERS := . atomic cpuinfo events file libm locale misc render render/software stdlib thread \
               timer video video/dummy video/yuv2rgb \
               $(addsuffix /windows,core filesystem loadso locale misc thread timer video)
$P/bin/SDL2.dll: FLAGS := -O1 -I$P/include/SDL2 -DDLL_EXPORT -DHAVE_LIBC -DWIN32_LEAN_AND_MEAN \
    $(patsubst %,-DSDL_%_DISABLED,AUDIO JOYSTICK HAPTIC SENSOR POWER HIDAPI)
$P/bin/SDL2.dll: LIBS := $(addprefix -l,gdi32 imm32 ole32 oleaut32 setupapi uuid version winmm)
$P/bin/SDL2.dll: $(call objects,$(SDL)src/thread/generic/SDL_syscond.c \
                   $(filter-out %immdevice.c,$(wildcard $(SDL_FOLDERS:%=$(SDL)src/%/*.c))))
$(eval $(call describe,sdl2,bin/SDL2.dll,-lSDL2,SDL2))

$P/bin/SDL2_ttf.dll: FLAGS := -I$P/include/SDL2 -I$(call source,freetype)include -DDLL_EXPORT
$P/bin/SDL2_ttf.dll: LIBS := $P/bin/freetype.dll $P/lib/libSDL2.dll.a
$P/bin/SDL2_ttf.dll: $(call objects,$(TTF)SDL_ttf.c) | $P/bin/SDL2.dll
$(eval $(call describe,SDL2_ttf,bin/SDL2_ttf.dll,-lSDL2_ttf,SDL2))

# Assimp has only the readers and the steps that importers/assimp.c asks for.
READERS := 3DS AMF LWO MD2 MD5 X glTF
WANTED := $(patsubst %,ASSIMP_BUILD_NO_%_IMPORTER,$(READERS) GLTF GLTF1) \
          $(patsubst %,ASSIMP_BUILD_NO_%_PROCESS,GENUVCOORDS MAKELEFTHANDED FLIPUVS \
            FLIPWINDINGORDER ARMATUREPOPULATE VALIDATEDS)
UNWANTED := $(filter-out $(WANTED), \
              $(sort $(shell grep -ohE 'ASSIMP_BUILD_NO_\w+' $(ASSIMP)code/Common/*Registry.cpp)))
STEPS := Armature* ComputeUV* ConvertToLH* ProcessHelper Validate*
in_assimp = $(shell ls $(1:%=$(ASSIMP)code/%.cpp) | grep -Ev 'Export|ZipArchive|Subdiv|Bitmap')
# <windows.h> has macros that clash with the other files' names, so the files that need it come last.
generated/assimp.cpp: JOINED := $(call in_assimp,Common/[!D]* CApi/* Material/*) \
    $(call in_assimp,$(STEPS:%=PostProcessing/%)) $(call in_assimp,Common/D*)
$(READERS:%=generated/%.cpp): JOINED = $(call in_assimp,AssetLib/$*/*)
$P/bin/assimp.dll: FLAGS := -O1 -std=c++17 -Igenerated -DASSIMP_BUILD_DLL_EXPORT \
    -DASSIMP_BUILD_NO_EXPORT -DASSIMP_BUILD_NO_OWN_ZLIB \
    -DRAPIDJSON_HAS_STDSTRING -DRAPIDJSON_NOMEMBERITERATORCLASS \
    $(UNWANTED:%=-D%) -I$P/include/stb \
    $(addprefix -I$(ASSIMP),. code contrib/pugixml/src contrib/rapidjson/include)
$P/bin/assimp.dll: LIBS := $P/lib/zlib.lib
$P/bin/assimp.dll: $(call objects,$(patsubst %,generated/%.cpp,assimp $(READERS)))
$(eval $(call describe,assimp,bin/assimp.dll,-lassimp))
