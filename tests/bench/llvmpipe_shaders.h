// The shaders that llvmpipe is timed with.
//
// The studio's does the work of tumble's plainest material: harmonics for the diffuse light, one
// lookup in a blurred environment, a fitted albedo, the tone curve and sRGB. Its sky is an even
// white, which compare.py also gives tumble, so that the pictures can be compared. The numbers are
// uniforms, so none of that work is compiled away. It has no normal maps and no metal.
#pragma once

static const float SKY_HARMONICS[9 * 3] = {1, 1, 1};

// What a dielectric of roughness 0.6 reflects, as in render/lighting/microfacets.h.
static const float ALBEDO_FIT[4] = {0.033f, 0.012f, 0.09f, 0.06f};

static const char VERTEX_SHADER[] = R"(
    layout(location = 0) in vec3 position;
    layout(location = 1) in vec3 normal;
    layout(location = 2) in vec2 uv;
    uniform mat4 view_projection; uniform vec3 eye;
    out vec3 n; out vec2 t;
#ifdef SHADING_studio
    out vec3 to_eye;
#endif
    void main() {
        gl_Position = view_projection * vec4(position, 1); n = normal; t = uv;
    #ifdef SHADING_studio
        to_eye = eye - position;
    #endif
    })";

static const char FRAGMENT_SHADER[] = R"(
    in vec3 n; in vec2 t; out vec4 pixel;
    uniform vec3 colour, light; uniform sampler2D image;
#ifdef SHADING_studio
    in vec3 to_eye;
    uniform vec3 harmonics[9]; uniform vec4 albedo_fit; uniform sampler2D sky;

    vec3 reflect_light(vec3 base) {
        vec3 m = normalize(gl_FrontFacing ? n : -n), v = normalize(to_eye);
        vec3 diffuse = harmonics[0] + harmonics[1] * m.x + harmonics[2] * m.y + harmonics[3] * m.z +
            harmonics[4] * (m.x * m.y) + harmonics[5] * (m.y * m.z) + harmonics[6] * (m.z * m.x) +
            harmonics[7] * (m.x * m.x) + harmonics[8] * (m.y * m.y);
        vec3 r = mix(reflect(-v, m), m, 0.13);
        vec2 at = (r.xy + sign(r.xy) * max(-r.z, 0)) / (abs(r.x) + abs(r.y) + abs(r.z));
        float s = 1 - abs(dot(m, v));
        float share = albedo_fit.x + s * s * (albedo_fit.y + s * s * (albedo_fit.z + s * albedo_fit.w));
        return mix(base * diffuse, textureLod(sky, at * 0.5 + 0.5, 0).rgb, share);
    }

    vec3 develop(vec3 c) {
        float grey = min(min(c.r, c.g), min(c.b, 0.08));
        c -= grey - 6.25 * grey * grey;
        float peak = max(max(c.r, c.g), max(c.b, 0.76)), eased = 1 - 0.0576 / (peak - 0.52);
        c = mix(vec3(eased), c * (eased / peak), 1 / (0.15 * (peak - eased) + 1));
        vec3 root = sqrt(max(c, 0.0031308));
        return min(12.92 * c,
                   -0.03647 + root * (1.44236 + root * (-0.90897 + root * (0.76513 - 0.26159 * root))));
    }
#endif
    void main() {
        vec4 base = vec4(colour, 1);
    #ifdef TEXTURED
        base = texture(image, t);
    #endif
    #ifdef CUTOUT
        if (base.a < 0.5) discard;
    #endif
    #ifdef SHADING_headlight
        base.rgb *= 0.2 + 0.8 * abs(dot(normalize(n), light));
    #elif defined(SHADING_studio)
        base.rgb = develop(reflect_light(base.rgb));
    #endif
        pixel = vec4(base.rgb, 1);
    })";
