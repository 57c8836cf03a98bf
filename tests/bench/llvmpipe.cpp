// Draws an OBJ with Mesa's llvmpipe, taking the same flags as tumble.
// It is the picture to match and the speed to beat, so it is set up as a careful OpenGL
// programmer would: static indexed buffers in vertex-cache order, one draw call per material,
// the smallest shader that each material needs.
#define GL_GLEXT_PROTOTYPES
#define SDL_MAIN_HANDLED
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <SDL_image.h>
#include <cglm/cglm.h>
#include <meshoptimizer.h>
#include <tiny_obj_loader.h>

#include "llvmpipe_shaders.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <numeric>
#include <string>
#include <vector>

using std::string;
using std::vector;

struct Options {
    string model, output;
    int width = 1920, height = 1080, frames = 0;
    vec3 eye = {0, 0, 5}, target = {0, 0, 0};
    float fov = 45, ortho_height = 0;
    unsigned background = 0xff00ff;
    string shading = "headlight";
    bool cull = false;
};

struct Vertex {
    vec3 position, normal;
    vec2 uv;
};

struct Texture {
    GLuint id = 0;
    bool has_holes = false;
};

struct Batch {
    GLuint vertex_array, program;
    Texture texture;
    GLsizei index_count;
    vec3 colour;
};

struct Scene {
    vector<Batch> batches;
    vec3 box[2];
    size_t triangles = 0;
    double parse_ms = 0;
};

[[noreturn]] static void fail(const string &why)
{
    fprintf(stderr, "llvmpipe: %s\n", why.c_str());
    exit(1);
}

static double now_ms()
{
    using namespace std::chrono;
    return duration<double, std::milli>(steady_clock::now().time_since_epoch()).count();
}

static Options parse_options(int argc, char **argv)
{
    Options o;
    for (int i = 1; i < argc; i++) {
        string flag = argv[i];
        if (flag.rfind("--", 0) != 0) {
            o.model = flag;
            continue;
        }
        if (++i == argc)
            fail(flag + " needs a value");
        const char *value = argv[i];
        if (flag == "--output")
            o.output = value;
        else if (flag == "--size")
            sscanf(value, "%dx%d", &o.width, &o.height);
        else if (flag == "--eye")
            sscanf(value, "%f,%f,%f", o.eye, o.eye + 1, o.eye + 2);
        else if (flag == "--target")
            sscanf(value, "%f,%f,%f", o.target, o.target + 1, o.target + 2);
        else if (flag == "--fov")
            o.fov = strtof(value, nullptr);
        else if (flag == "--ortho-height")
            o.ortho_height = strtof(value, nullptr);
        else if (flag == "--background")
            o.background = strtoul(value, nullptr, 16);
        else if (flag == "--shading")
            o.shading = value;
        else if (flag == "--cull")
            o.cull = string(value) == "back";
        else if (flag == "--benchmark")
            o.frames = atoi(value);
        else if (flag == "--threads")
            setenv("LP_NUM_THREADS", value, 1);
        else if (flag != "--aa")
            fail("unknown flag " + flag);
    }
    return o;
}

static void open_context(const Options &o)
{
    setenv("LIBGL_ALWAYS_SOFTWARE", "1", 1);
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    if (!eglInitialize(display, nullptr, nullptr))
        fail("no surfaceless EGL display");
    eglBindAPI(EGL_OPENGL_API);
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
    if (!eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context))
        fail("no OpenGL 3.3");

    GLuint framebuffer, buffers[2];
    const GLenum formats[] = {GL_RGBA8, GL_DEPTH_COMPONENT24};
    const GLenum slots[] = {GL_COLOR_ATTACHMENT0, GL_DEPTH_ATTACHMENT};
    glGenFramebuffers(1, &framebuffer);
    glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
    glGenRenderbuffers(2, buffers);
    for (int i = 0; i < 2; i++) {
        glBindRenderbuffer(GL_RENDERBUFFER, buffers[i]);
        glRenderbufferStorage(GL_RENDERBUFFER, formats[i], o.width, o.height);
        glFramebufferRenderbuffer(GL_FRAMEBUFFER, slots[i], GL_RENDERBUFFER, buffers[i]);
    }
    glViewport(0, 0, o.width, o.height);
    glEnable(GL_DEPTH_TEST);
    if (o.cull)
        glEnable(GL_CULL_FACE);
    glClearColor(float(o.background >> 16) / 255, float(o.background >> 8 & 255) / 255,
                 float(o.background & 255) / 255, 1);
}

static GLuint program_for(const string &shading, const Texture &texture)
{
    static std::map<string, GLuint> programs;
    string defines = "#version 330 core\n#define SHADING_" + shading + "\n" +
                     (texture.id ? "#define TEXTURED\n" : "") +
                     (texture.has_holes ? "#define CUTOUT\n" : "");
    if (programs.count(defines))
        return programs[defines];
    const char *bodies[] = {VERTEX_SHADER, FRAGMENT_SHADER};
    GLuint program = glCreateProgram();
    for (int i = 0; i < 2; i++) {
        GLuint shader = glCreateShader(i ? GL_FRAGMENT_SHADER : GL_VERTEX_SHADER);
        const char *source[] = {defines.c_str(), bodies[i]};
        glShaderSource(shader, 2, source, nullptr);
        glCompileShader(shader);
        glAttachShader(program, shader);
    }
    glLinkProgram(program);
    GLint linked;
    glGetProgramiv(program, GL_LINK_STATUS, &linked);
    if (!linked)
        fail("the shader did not link");
    glUseProgram(program);
    glUniform1i(glGetUniformLocation(program, "sky"), 1);
    glUniform3fv(glGetUniformLocation(program, "harmonics"), 9, SKY_HARMONICS);
    glUniform4fv(glGetUniformLocation(program, "albedo_fit"), 1, ALBEDO_FIT);
    return programs[defines] = program;
}

// An octahedral map of 8-bit texels, which is llvmpipe's quickest kind of texture.
static void upload_sky()
{
    const int side = 64;
    const vector<unsigned> texels(size_t(side) * side, 0xffffffff);
    GLuint id;
    glGenTextures(1, &id);
    glActiveTexture(GL_TEXTURE1);
    glBindTexture(GL_TEXTURE_2D, id);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, side, side, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 texels.data());
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    glActiveTexture(GL_TEXTURE0);
}

static SDL_Surface *load_rgba(string path)
{
    std::replace(path.begin(), path.end(), '\\', '/');
    SDL_Surface *file = IMG_Load(path.c_str());
    if (!file)
        fail("cannot read " + path);
    SDL_Surface *image = SDL_ConvertSurfaceFormat(file, SDL_PIXELFORMAT_RGBA32, 0);
    SDL_FreeSurface(file);
    return image;
}

static Uint8 *texel(SDL_Surface *image, int x, int y)
{
    return static_cast<Uint8 *>(image->pixels) + y * image->pitch + 4 * x;
}

// A map_d that is a separate grey image becomes the colour map's alpha, so one fetch serves both.
static Texture load_texture(const string &folder, const tinyobj::material_t &material, GLint format)
{
    SDL_Surface *image = load_rgba(folder + material.diffuse_texname);
    bool separate =
        !material.alpha_texname.empty() && material.alpha_texname != material.diffuse_texname;
    SDL_Surface *mask = separate ? load_rgba(folder + material.alpha_texname) : nullptr;
    Texture texture;
    for (int y = 0; y < image->h; y++)
        for (int x = 0; x < image->w; x++) {
            if (mask)
                texel(image, x, y)[3] =
                    texel(mask, x * mask->w / image->w, y * mask->h / image->h)[1];
            texture.has_holes |= texel(image, x, y)[3] < 128;
        }
    glGenTextures(1, &texture.id);
    glBindTexture(GL_TEXTURE_2D, texture.id);
    glTexImage2D(GL_TEXTURE_2D, 0, format, image->w, image->h, 0, GL_RGBA, GL_UNSIGNED_BYTE,
                 image->pixels);
    glGenerateMipmap(GL_TEXTURE_2D);
    glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR_MIPMAP_LINEAR);
    SDL_FreeSurface(image);
    SDL_FreeSurface(mask);
    return texture;
}

static Batch upload(const vector<Vertex> &corners)
{
    vector<unsigned> indices(corners.size());
    size_t count = meshopt_generateVertexRemap(indices.data(), nullptr, corners.size(),
                                               corners.data(), corners.size(), sizeof(Vertex));
    vector<Vertex> vertices(count);
    meshopt_remapVertexBuffer(vertices.data(), corners.data(), corners.size(), sizeof(Vertex),
                              indices.data());
    meshopt_optimizeVertexCache(indices.data(), indices.data(), indices.size(), count);
    meshopt_optimizeVertexFetch(vertices.data(), indices.data(), indices.size(), vertices.data(),
                                count, sizeof(Vertex));

    Batch batch = {};
    batch.index_count = GLsizei(indices.size());
    GLuint buffers[2];
    glGenVertexArrays(1, &batch.vertex_array);
    glBindVertexArray(batch.vertex_array);
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, GLsizeiptr(count * sizeof(Vertex)), vertices.data(),
                 GL_STATIC_DRAW);
    glBindBuffer(GL_ELEMENT_ARRAY_BUFFER, buffers[1]);
    glBufferData(GL_ELEMENT_ARRAY_BUFFER, GLsizeiptr(indices.size() * sizeof(unsigned)),
                 indices.data(), GL_STATIC_DRAW);
    for (int i = 0; i < 3; i++) {
        glEnableVertexAttribArray(i);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): OpenGL takes an offset as a pointer.
        void *offset = (void *)(i * sizeof(vec3));
        glVertexAttribPointer(i, i == 2 ? 2 : 3, GL_FLOAT, false, sizeof(Vertex), offset);
    }
    return batch;
}

// Area-weighted normals per position, for corners that name none.
static vector<float> smooth_normals(const tinyobj::ObjReader &obj)
{
    float *positions = const_cast<float *>(obj.GetAttrib().vertices.data());
    vector<float> normals(obj.GetAttrib().vertices.size());
    for (const auto &shape : obj.GetShapes())
        for (size_t i = 0; i < shape.mesh.indices.size(); i += 3) {
            int at[3];
            for (int k = 0; k < 3; k++)
                at[k] = 3 * shape.mesh.indices[i + k].vertex_index;
            vec3 ab, ac, face;
            glm_vec3_sub(positions + at[1], positions + at[0], ab);
            glm_vec3_sub(positions + at[2], positions + at[0], ac);
            glm_vec3_cross(ab, ac, face);
            for (int k : at)
                glm_vec3_add(&normals[k], face, &normals[k]);
        }
    for (size_t i = 0; i < normals.size(); i += 3) {
        float length = glm_vec3_norm(&normals[i]);
        if (length > 0)
            glm_vec3_divs(&normals[i], length, &normals[i]);
    }
    return normals;
}

static Scene load_scene(const Options &o)
{
    Scene scene;
    tinyobj::ObjReader obj;
    double start = now_ms();
    if (!obj.ParseFromFile(o.model))
        fail(obj.Error());
    scene.parse_ms = now_ms() - start;

    const auto &attrib = obj.GetAttrib();
    vector<float> generated = smooth_normals(obj);
    std::map<int, vector<Vertex>> corners_by_material;
    glm_aabb_invalidate(scene.box);
    for (const auto &shape : obj.GetShapes())
        for (size_t i = 0; i < shape.mesh.indices.size(); i++) {
            tinyobj::index_t at = shape.mesh.indices[i];
            Vertex v = {};
            std::copy_n(&attrib.vertices[3 * at.vertex_index], 3, v.position);
            std::copy_n(at.normal_index < 0 ? &generated[3 * at.vertex_index]
                                            : &attrib.normals[3 * at.normal_index],
                        3, v.normal);
            if (at.texcoord_index >= 0) {
                v.uv[0] = attrib.texcoords[2 * at.texcoord_index];
                v.uv[1] = 1 - attrib.texcoords[2 * at.texcoord_index + 1];
            }
            glm_vec3_minv(scene.box[0], v.position, scene.box[0]);
            glm_vec3_maxv(scene.box[1], v.position, scene.box[1]);
            corners_by_material[shape.mesh.material_ids[i / 3]].push_back(v);
        }

    string folder = o.model.substr(0, o.model.find_last_of('/') + 1);
    for (const auto &[id, corners] : corners_by_material) {
        Batch batch = upload(corners);
        glm_vec3_fill(batch.colour, 0.8f);
        if (id >= 0) {
            const auto &material = obj.GetMaterials()[id];
            std::copy_n(material.diffuse, 3, batch.colour);
            if (!material.diffuse_texname.empty())
                batch.texture = load_texture(folder, material,
                                             o.shading == "studio" ? GL_SRGB8_ALPHA8 : GL_RGBA8);
        }
        for (int i = 0; o.shading == "studio" && i < 3; i++)
            batch.colour[i] = powf((batch.colour[i] + 0.055f) / 1.055f, 2.4f);
        batch.program = program_for(o.shading, batch.texture);
        scene.triangles += corners.size() / 3;
        scene.batches.push_back(batch);
    }
    return scene;
}

static void draw(Scene &scene, Options &o, float turn)
{
    vec3 up = {0, 1, 0}, light, eye, centre;
    glm_vec3_sub(o.eye, o.target, light);
    glm_vec3_rotate(light, turn, up);
    glm_vec3_add(o.target, light, eye);
    glm_vec3_normalize(light);
    glm_aabb_center(scene.box, centre);
    float radius = glm_aabb_radius(scene.box), distance = glm_vec3_distance(eye, centre);
    float far = distance + 2 * radius, near = std::max((distance - radius) / 2, radius / 2000);
    float aspect = float(o.width) / float(o.height), half = o.ortho_height / 2;
    mat4 view, projection, view_projection;
    glm_lookat(eye, o.target, up, view);
    if (half > 0)
        glm_ortho(-half * aspect, half * aspect, -half, half, near, far, projection);
    else
        glm_perspective(glm_rad(o.fov), aspect, near, far, projection);
    glm_mat4_mul(projection, view, view_projection);

    glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
    for (const Batch &batch : scene.batches) {
        glUseProgram(batch.program);
        glUniformMatrix4fv(glGetUniformLocation(batch.program, "view_projection"), 1, false,
                           view_projection[0]);
        glUniform3fv(glGetUniformLocation(batch.program, "colour"), 1, batch.colour);
        glUniform3fv(glGetUniformLocation(batch.program, "light"), 1, light);
        glUniform3fv(glGetUniformLocation(batch.program, "eye"), 1, eye);
        glBindTexture(GL_TEXTURE_2D, batch.texture.id);
        glBindVertexArray(batch.vertex_array);
        glDrawElements(GL_TRIANGLES, batch.index_count, GL_UNSIGNED_INT, nullptr);
    }
    glFinish();
}

static void save(const Options &o)
{
    SDL_Surface *image =
        SDL_CreateRGBSurfaceWithFormat(0, o.width, o.height, 32, SDL_PIXELFORMAT_RGBA32);
    for (int y = 0; y < o.height; y++)
        glReadPixels(0, o.height - 1 - y, o.width, 1, GL_RGBA, GL_UNSIGNED_BYTE,
                     texel(image, 0, y));
    if (IMG_SavePNG(image, o.output.c_str()) != 0)
        fail(SDL_GetError());
    SDL_FreeSurface(image);
}

int main(int argc, char **argv)
{
    Options o = parse_options(argc, argv);
    open_context(o);
    upload_sky();
    Scene scene = load_scene(o);
    draw(scene, o, 0);

    vector<double> times;
    for (int frame = 0; frame < o.frames; frame++) {
        double start = now_ms();
        draw(scene, o, 2 * GLM_PIf * float(frame) / float(o.frames));
        times.push_back(now_ms() - start);
    }
    if (!o.output.empty())
        save(o);
    if (times.empty())
        return 0;
    std::sort(times.begin(), times.end());
    printf("{\"frames\": %d, \"triangles\": %zu, \"mean_ms\": %.3f, \"median_ms\": %.3f, "
           "\"parse_ms\": %.1f, \"renderer\": \"%s, %s\"}\n",
           o.frames, scene.triangles, std::accumulate(times.begin(), times.end(), 0.0) / o.frames,
           times[times.size() / 2], scene.parse_ms, glGetString(GL_RENDERER),
           glGetString(GL_VERSION));
}
